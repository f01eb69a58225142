"""Texts for tests of near-duplicates."""

from random import Random

from mole.documents import Document
from mole.keys import fingerprint

BRIDGE = (
    "The swing bridge over the harbour reopened on Monday after repairs that took 14 months. "
    "Engineers replaced the main bearing, which had cracked during a storm, and painted the whole deck. "
    "Traders on the south quay said that the closure had cost them a third of their custom. "
    "The mayor, Alice Warren, thanked them for their patience and promised free parking until the summer. "
    "Buses will return to their old routes next week, and the ferry that stood in for them will be sold. "
    "A report on why the work ran late is due before the council meets again. "
    "Boat owners must still book a time to pass, since the new motor is being run in. "
    "The bridge was built for horses and carts, and now carries most of the traffic between the two banks."
)
CHINESE = (
    "港口的平转桥经过十四个月的维修，于周一重新开放。工程师更换了在暴风雨中开裂的主轴承，并重新粉刷了整个桥面。"
    "南码头的商户表示，封桥使他们失去了三分之一的顾客。市长感谢他们的耐心，并承诺夏季之前免费停车。"
    "公交车下周将恢复原有路线，临时渡轮将被出售。关于工程延误原因的报告将在下次会议前公布。"
)
TERMS = (
    "Offers must be made in writing and sent in a sealed envelope to the clerk. "
    "Late offers will be returned unopened, and the authority need not accept the lowest or any other offer. "
    "Bidders bear their own costs and must hold insurance for the whole term of the contract. "
    "Questions may be asked in writing, and the answers will be given to all who have registered. "
    "Any attempt to influence an officer will lead to exclusion from this and later competitions. "
    "The documents can be inspected at the office on working days, free of charge."
)


def prose(seed, length=150):
    random = Random(seed)
    words = ["".join(random.choices("abcdefghiklmnoprstu", k=5)) for _ in range(length)]
    return " ".join(word + "." * (at % 15 == 14) for at, word in enumerate(words))


def story(text, title="Swing bridge reopens", site="one.test", **more):
    key = f"{fingerprint(repr((text, title, site, more))) % 2**64:032x}"
    return Document(id=key, url=f"http://{site}/{key}", site=site, title=title, text=text, **more)
