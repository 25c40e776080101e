"""Write the example: Beethoven's Ode to Joy as a lead sheet, and played by a small band.

    python examples/make_example.py [SOUNDFONT]

The recording in this folder was made with MuseScore General (MIT).
"""

import sys
from pathlib import Path

from hf_covers.spaces.examples import write_ode_to_joy

write_ode_to_joy(Path(__file__).parent, sys.argv[1:])
