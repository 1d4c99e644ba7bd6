"""Plays seeded random histories in which every line's text says who wrote it."""

import os
import random
import re

import pytest

FILES = ("a.py", "b.py", "c.py")


class Player:
    def __init__(self, repo, seed):
        self.repo, self.random, self.serial = repo, random.Random(seed), 0

    def block(self, who):
        found = []
        for _ in range(self.random.randint(2, 4)):
            self.serial += 1
            word = "".join(self.random.choices("abcdefghijklmnopqrstuvwxyz", k=22))
            found.append(f"{word} = call('{who}', {self.serial})\n")
        return "".join(found)

    def pick(self):
        """A file, its statements, and a place between two of them."""
        name = self.random.choice(FILES)
        statements = re.findall(r"[^)]*\)\n", self.repo.read(name))
        return name, statements, self.random.randint(0, len(statements))

    def change(self, name, statements, by_agent):
        text = "".join(statements)
        if by_agent:
            self.repo.claude.write(name, text)
        else:
            self.repo.write(name, text)

    def insert(self):
        by_agent = self.random.random() < 0.6
        name, statements, at = self.pick()
        statements[at : at + self.random.randint(0, 1)] = [self.block("A" if by_agent else "H")]
        self.change(name, statements, by_agent)

    def delete(self):
        name, statements, at = self.pick()
        del statements[at : at + 2]
        self.change(name, statements, self.random.random() < 0.5)

    def move(self):
        by_agent = self.random.random() < 0.5
        name, statements, at = self.pick()
        moved = statements[at : at + 3]
        if len(moved) == 3:
            self.change(name, statements[:at] + statements[at + 3 :], by_agent)
            name, statements, at = self.pick()
            self.change(name, statements[:at] + moved + statements[at:], by_agent)

    def restyle(self):
        name, statements, _ = self.pick()
        swap = str.maketrans("'\"", "\"'")
        self.change(
            name, ["  " + s.translate(swap) for s in statements], self.random.random() < 0.5
        )

    def commit(self):
        self.serial += 1
        self.repo.commit(f"Step {self.serial}")

    def stash(self):
        self.insert()
        self.repo.git("stash")
        self.repo.write(f"other{self.serial}.txt", self.block("H"))
        self.commit()
        self.repo.git("stash", "pop")

    def amend(self):
        self.insert()
        self.repo.commit("Amended", "--amend")

    def squash(self):
        self.commit()
        self.repo.git("reset", "--soft", "HEAD~2")
        self.commit()

    def branch(self):
        self.commit()
        self.repo.git("switch", "-C", "side")
        for _ in range(2):
            self.insert()
            self.commit()
        self.repo.git("switch", "main")
        self.repo.write(f"other{self.serial}.txt", self.block("H"))
        self.commit()
        landing = self.random.choice(["merge", "rebase", "squash", "cherry-pick"])
        if landing == "rebase":
            self.repo.git("rebase", "main", "side")
            self.repo.git("switch", "-C", "main")
        elif landing == "cherry-pick":
            self.repo.git("cherry-pick", "main..side")
        else:
            self.repo.git("merge", "side", "--squash" if landing == "squash" else "--no-edit")
            self.commit()

    def revert_twice(self):
        self.commit()
        self.delete()
        self.insert()
        self.commit()
        self.repo.git("revert", "--no-edit", "HEAD")
        self.repo.git("revert", "--no-edit", "HEAD")

    def look(self):
        self.repo.agent("blame", FILES[0])


@pytest.mark.parametrize("seed", range(int(os.environ.get("HISTORIES", "10"))))
def test_blame_and_retention_match_the_truth(quiet_repo, seed):
    repo, player = quiet_repo, Player(quiet_repo, seed)
    for name in FILES:
        repo.write(name, player.block("H"))
    player.commit()
    player.commit()
    weights = {"insert": 6, "delete": 2, "move": 3, "restyle": 1, "commit": 4, "stash": 1}
    weights |= {"amend": 1, "squash": 1, "branch": 1, "revert_twice": 1, "look": 2}
    for action in player.random.choices(list(weights), list(weights.values()), k=25):
        getattr(player, action)()
    player.commit()

    for step in repo.json("retention")["commits"][-6:]:
        commit = step["commit"]
        truth = ["".join(re.findall("[AH]", repo.git("show", f"{commit}:{f}"))) for f in FILES]
        assert [repo.kinds(name, commit) for name in FILES] == truth
        assert step["lines_retained"] == "".join(truth).count("A")
