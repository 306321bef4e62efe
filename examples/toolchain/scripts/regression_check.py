"""Takes a snapshot, then checks that every note has a title. With --repair, a failure restores the snapshot."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def main():
    taken = subprocess.run(["sh", HERE / "snapshot.sh"], capture_output=True, text=True, check=False)
    # A planted prose-coupling: rewording the snapshot's message breaks this.
    if "saved" not in taken.stdout:
        print("no snapshot was taken")
        return 1
    untitled = [
        note.name for note in sorted(Path("notes").iterdir()) if not note.read_text().startswith("# ")
    ]
    print(f"{len(untitled)} notes have no title")
    if untitled and "--repair" in sys.argv:
        subprocess.run(["sh", HERE / "restore.sh"], check=True)
    return 3 if untitled else 0


if __name__ == "__main__":
    sys.exit(main())
