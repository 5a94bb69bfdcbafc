"""Renew docs/report.png from the bundled data's report. `make screenshot` runs it."""

import io
import shutil
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

DOCS = Path(__file__).absolute().parent
PAGE = DOCS.parent / "results/report.html"

with sync_playwright() as playwright:
    program = shutil.which("chromium") or shutil.which("google-chrome")
    page = playwright.chromium.launch(executable_path=program).new_page(
        viewport={"width": 1240, "height": 785}, device_scale_factor=1.1, offline=True
    )
    page.goto(f"{PAGE.as_uri()}#penguins")
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
picture.quantize(64, Image.Quantize.MAXCOVERAGE, kmeans=1).save(DOCS / "report.png", optimize=True)
