"""Where a reader last left off. Their browser keeps it, so those who share a Mole each have their own."""

from typing import NamedTuple

_LONGEST_PAUSE = 1800  # seconds. After a longer one, a new visit begins


class Place(NamedTuple):
    number: int  # the archive's, of the last document stored. One may be stored long after it was first seen
    time: int


class LastVisit(NamedTuple):
    mark: Place  # it stays for a whole visit, so that reading one document does not move it
    shown: Place

    def __str__(self) -> str:
        return "-".join(map(str, (*self.mark, *self.shown)))

    @classmethod
    def parse(cls, text: str, now: float) -> "LastVisit | None":
        parts = text.split("-")
        if len(parts) != 4 or not all(
            each.isascii() and each.isdecimal() and len(each) < 12 for each in parts
        ):
            return None
        numbers = list(map(int, parts))
        visit = cls(Place(*numbers[:2]), Place(*numbers[2:]))
        return visit.all_read() if now - visit.shown.time > _LONGEST_PAUSE else visit

    def all_read(self) -> "LastVisit":
        return LastVisit(self.shown, self.shown)

    def having_shown(self, place: Place) -> "LastVisit":
        """A mark beyond all that is stored is from another Mole, or from before a deletion."""
        return LastVisit(self.mark._replace(number=min(self.mark.number, place.number)), place)
