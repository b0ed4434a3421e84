"""For each seed, writes wide-column rows, lets Dredge work on a copy, and compares every column."""

import collections
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from rocksdict import Options, Rdict

KEYS = [b"%04d" % row for row in range(300)]


def open_database(folder, has_blobs):
    options = Options(raw_mode=True)
    options.create_if_missing(True)
    options.set_disable_auto_compactions(True)
    options.set_target_file_size_base(16384)
    options.set_enable_blob_files(has_blobs)
    options.set_min_blob_size(100)
    return Rdict(str(folder), options)


def write(db, dice, wide_share):
    for key in dice.choices(KEYS, k=dice.randrange(400)):
        names = dice.sample([b"", b"a", b"b", b"c"], dice.randint(1, 4))
        values = [dice.randbytes(dice.randrange(300)) for _ in names]
        if dice.random() < 0.2:
            db.delete(key)
        elif dice.random() < wide_share:
            db.put_entity(key, names, values)
        else:
            db.put(key, values[0])


def use(folder, has_blobs, seed):
    """What the owner reads at once, and after more work."""
    db = open_database(folder, has_blobs)
    found = [list(db.entities()), [key in db and db.get_entity(key) for key in KEYS]]
    write(db, random.Random(seed), 0.5)
    db.compact_range(None, None)
    found.append(list(db.entities()))
    db.close()
    return found


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def judge(dredge, seed, place):
    dice = random.Random(seed)
    has_blobs, wide_share = dice.random() < 0.5, dice.choice([0, 0.01, 0.7, 0.7])
    db = open_database(place / "twin", has_blobs)
    for _ in range(dice.randint(1, 4)):
        write(db, dice, wide_share)
        db.flush()
        if dice.random() < 0.3:
            db.compact_range(None, None)
    write(db, dice, wide_share)
    # As after a kill: the last writes are only in the WAL.
    folder = shutil.copytree(place / "twin", place / "db")
    db.close()

    before = contents(folder)
    arguments, result = dice.choice(
        [
            (["compact", "--verify"], folder),
            (["compact", "--mode=optimize"], folder),
            (["compact", "--mode=migrate", "--set=block_size=1kb"], folder),
            (["compact", "--verify", "--output", place / "out"], place / "out"),
            (["defrag", "--output", place / "out"], place / "out/db"),
        ]
    )
    run = subprocess.run([dredge, *arguments, folder], capture_output=True, text=True, timeout=120)
    if run.returncode == 2:
        assert "wide-column" in run.stderr and wide_share > 0, (seed, run)
        assert has_blobs or "defrag" in arguments, (seed, run)
        assert contents(folder) == before, f"A refusal changed the folder under seed {seed}"
        return "refused"
    assert run.returncode == 0, (seed, run)
    is_same = use(result, has_blobs, seed) == use(place / "twin", has_blobs, seed)
    assert is_same, f"The owner reads other rows under seed {seed}, after {arguments}"
    return "the same"


def main(dredge, seeds):
    outcomes = collections.Counter()
    for seed in range(int(seeds)):
        with tempfile.TemporaryDirectory() as place:
            outcomes[judge(dredge, seed, Path(place))] += 1
    print("Wide columns:", dict(outcomes))
    assert outcomes["the same"] > outcomes["refused"] / 2


if __name__ == "__main__":
    main(*sys.argv[1:])
