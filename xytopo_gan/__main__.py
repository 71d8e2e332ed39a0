"""``python -m xytopo_gan``."""

from xytopo_gan.cli import main

if __name__ == "__main__":
    main(prog_name="xytopo-gan")
