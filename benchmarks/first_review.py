"""From an empty installation to the first turn on a reviewer's screen, in Chromium.

The platform is the tests' stand-in, on loopback, with simulated calls.
"""

import argparse
import shutil
import subprocess
import time
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tests.importers.vendors import KEY, Vendor
from tests.service import Service, wait_for

SECONDS_A_REQUEST = 0.05


def seconds_to_review(name: str, calls: int) -> float:
    with (
        TemporaryDirectory() as home,
        Service(home) as service,
        Vendor(name, calls, page_size=100) as vendor,
        sync_playwright() as playwright,
    ):
        vendor.before = lambda path: time.sleep(SECONDS_A_REQUEST)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        began = time.perf_counter()
        server = service.serve(stdout=subprocess.PIPE, text=True)
        password = [server.stdout.readline() for _ in range(4)][-1].split()[-1]
        page.goto(service.url)
        page.fill("[name=username]", "admin")
        page.fill("[name=password]", password)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Connect", exact=True).click()
        page.select_option("[name=vendor]", name)
        page.fill("[name=key]", KEY)
        page.fill("[name=base_url]", vendor.url)
        page.click("[name=_save]")
        steps = f"{service.url}/admin/first-steps/"
        wait_for(lambda: time.sleep(1) or f"{2 * calls:,} turns" in page.request.get(steps).text())
        page.goto(f"{service.url}/admin/review/draw/")
        page.get_by_role("button", name="Draw").click()
        page.goto(f"{service.url}/admin/review/")
        page.get_by_text("What do I pay for a specialist?").first.wait_for()
        return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=2000)
    parser.add_argument("vendors", nargs="*", default=["vapi", "retell", "elevenlabs"])
    options = parser.parse_args()
    for name in options.vendors:
        print(f"{name}: {seconds_to_review(name, options.calls):.0f} s", flush=True)


if __name__ == "__main__":
    main()
