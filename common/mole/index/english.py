"""The English words that the rules for endings would get wrong."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# They have no other forms, and say nothing of what a question is about.
STOP_WORDS = _words("""
    a about after all also am an and any are as at be been before being between both but by can could did
    do does doing during each for from had has have having he her here hers him his how i if in into is it
    its me my no nor not of on onto or our ours s she should so some such t than that the their theirs them
    then there these they this those to too until upon very was we were what when where whether which while
    who whom whose why will with would you your yours
""")

# Each looks like a form of another word, and is not: `news` is not more than one `new`.
NOT_INFLECTED = _words("""
    news us bus gas plus yes lens bias alias atlas canvas chaos ethos mars paris texas ios aws dos gps ups
    series species diabetes measles economics politics physics ethics electronics graphics goods arms odds
    always perhaps besides sometimes whereas christmas philips reuters siemens hamas
    united wicked naked sacred rugged crooked hundred kindred hatred infrared ted red bed wed shed sled
    evening morning herring earring ceiling pudding darling sterling viking boeing beijing nanjing
    inning outing awning lightning nothing something anything everything manning downing corning
    james jones wales
""")

# A word and its irregular forms. Those that are mostly another word, such as `left` and `Fed`, are left out.
_IRREGULAR = """
    child children, man men, woman women, person people, foot feet, tooth teeth, goose geese, mouse mice,
    ox oxen, wife wives, knife knives, life lives, half halves, shelf shelves, thief thieves, wolf wolves,
    calf calves, loaf loaves, scarf scarves, analysis analyses, crisis crises, thesis theses,
    hypothesis hypotheses, diagnosis diagnoses, criterion criteria, phenomenon phenomena, index indices,
    matrix matrices, vertex vertices, appendix appendices, bacterium bacteria, curriculum curricula,
    fungus fungi, nucleus nuclei, radius radii, stimulus stimuli, alumnus alumni, formula formulae,
    chairman chairmen, spokesman spokesmen, spokeswoman spokeswomen, businessman businessmen,
    fisherman fishermen, gunman gunmen, policeman policemen, quiz quizzes, bus buses, gas gases,
    arise arose arisen, beat beaten, become became, begin began begun, bend bent, bite bitten, bleed bled,
    blow blew blown, break broke broken, breed bred, bring brought, build built, burn burnt, buy bought,
    catch caught, choose chose chosen, come came, deal dealt, die dying, dig dug, draw drew drawn,
    drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feel felt, fight fought,
    flee fled, fly flew flown, forbid forbade forbidden, forget forgot forgotten, forgive forgave forgiven,
    freeze froze frozen, get got gotten, give gave given, go goes going went gone, grow grew grown,
    hang hung, hear heard, hide hid hidden, hold held, keep kept, know knew known, lay laid, lead led,
    learn learnt, lend lent, lie lying, lose lost, make made, mean meant, meet met, mislead misled,
    overcome overcame, oversee oversaw overseen, overtake overtook overtaken, pay paid, rebuild rebuilt,
    repay repaid, ride rode ridden, ring rang rung, rise rose risen, run ran, say said, see saw seen,
    seek sought, sell sold, send sent, shake shook shaken, shoot shot, show shown, shrink shrank shrunk,
    sing sang sung, sink sank sunk, sit sat, sleep slept, slide slid, speak spoke spoken, speed sped,
    spend spent, spin spun, stand stood, steal stole stolen, stick stuck, strike struck, swear swore sworn,
    sweep swept, swim swam swum, swing swung, take took taken, teach taught, tear tore torn, tell told,
    think thought, throw threw thrown, tie tying, undergo underwent undergone, understand understood,
    uphold upheld, wake woke woken, wear wore worn, win won, withdraw withdrew withdrawn,
    withhold withheld, write wrote written, agree agreed, disagree disagreed, free freed, decree decreed,
    guarantee guaranteed, panic panicked panicking, traffic trafficked trafficking
"""
IRREGULAR = [group.split() for group in _IRREGULAR.split(",")]
