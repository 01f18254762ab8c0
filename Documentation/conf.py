# SPDX-License-Identifier: GPL-2.0-only
"""Sphinx's settings for the manual. "make docs" builds it."""

from pathlib import Path

project = "el0pmu"
version = release = (Path(__file__).resolve().parents[1] / "VERSION").read_text().strip()

highlight_language = "none"
# Smart quotes would turn --option into a dash.
smartquotes = False

html_show_copyright = False
html_theme_options = {"page_width": "1100px", "fixed_sidebar": True}
