"""`python -m bench [ROW ...]` prints a Markdown table. Slow rows run only if they are named."""

import sys

from lib.embedding.encoder import Encoder
from lib.errors import InputError
from lib.run.finished import Run

from .commands import cold, explain, reviews, startup
from .encoding import encoding
from .models import ablation
from .own_data import own_data
from .tools import black_box, tools

USUAL = startup, own_data, reviews, encoding, ablation, tools, explain
SLOW = black_box, cold
ROWS = {row.__name__: row for row in (*USUAL, *SLOW)}

if unknown := set(sys.argv[1:]) - set(ROWS):
    sys.exit(f"There is no row {unknown.pop()}. Choose from: {', '.join(ROWS)}.")
try:
    run = Run("reports/movies")
except InputError as error:
    sys.exit(f"{error} Run `make report` first.")
print(f"Precision: {Encoder.named(run.setting('encoder')).precision}\n")
print("| work | against | ours (s) | theirs (s) | ratio | note |\n|---|---|---|---|---|---|")
for name in sys.argv[1:] or [row.__name__ for row in USUAL]:
    for row in ROWS[name](run):
        print(row, flush=True)
