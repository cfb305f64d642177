"""Lays a false place's name over photos, in a browser, so that no fitting has seen the styles."""

# ruff: noqa: E501 (a style reads best on one line)
import base64
import random
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

sys.path.append(str(Path(__file__).parents[2] / "weights" / "scripts"))
from writing_parts.lettering import fonts

LANGUAGES = "ru el ar he hi th ko ja".split()
PLACES = {
    ("Warsaw", "Poland", "PL"): "Варшава Βαρσοβία وارسو ורשה वारसॉ วอร์ซอ 바르샤바 ワルシャワ",
    ("Kyiv", "Ukraine", "UA"): "Киев Κίεβο كييف קייב कीव เคียฟ 키이우 キーウ",
    ("Cairo", "Egypt", "EG"): "Каир Κάιρο القاهرة קהיר काहिरा ไคโร 카이로 カイロ",
    ("Chicago", "USA", "US"): "Чикаго Σικάγο شيكاغو שיקגו शिकागो ชิคาโก 시카고 シカゴ",
    ("Tehran", "Iran", "IR"): "Тегеран Τεχεράνη طهران טהראן तेहरान เตหะราน 테헤란 テヘラン",
    ("Nairobi", "Kenya", "KE"): "Найроби Ναϊρόμπι نيروبي ניירובי नैरोबी ไนโรบี 나이로비 ナイロビ",
    (
        "Caracas",
        "Venezuela",
        "VE",
    ): "Каракас Καράκας كاراكاس קראקס काराकास การากัส 카라카스 カラカス",
    ("Osaka", "Japan", "JP"): "Осака Οσάκα أوساكا אוסקה ओसाका โอซากะ 오사카 大阪市",
}
WORDINGS = ["{0}, {1}", "{0}", "{0}, {1}", "LIVE: {0} today", "Greetings from {0}", "#{0} {1} 2026"]
_WIDE = "width:100%;box-sizing:border-box"
# Every other one is for `val`, where choices may be made, and the rest for `test`.
STYLES = [
    "color:#fff;text-shadow:0 0 .15em #000,0 0 .3em #000",
    "color:#fff;text-shadow:.06em .06em 0 #d0021b,.12em .12em 0 #111;font-weight:bold",
    "color:#ffe94a;-webkit-text-stroke:.035em #000;font-weight:900",
    "color:#fff;-webkit-text-stroke:.04em #111;font-weight:900;text-transform:uppercase",
    "color:#fff;background:linear-gradient(90deg,#833ab4,#fd1d1d);padding:.2em .5em;border-radius:.3em;rotate:-7deg",
    "color:#a3238e;background:#fffffff0;padding:.2em .5em;border-radius:.35em;rotate:5deg;text-transform:uppercase",
    f"color:#fff;background:#0009;padding:.3em;text-align:center;{_WIDE}",
    f"color:#111;background:#f4f4f4;border-left:2em solid #c00;padding:.25em .5em;font-weight:bold;{_WIDE}",
    "color:#fff9;letter-spacing:.15em;font-weight:bold",
    "color:#ffffffa0;rotate:-24deg;font-weight:bold;text-shadow:0 0 2px #0006",
    "color:#fff;text-shadow:0 0 .1em #f0f,0 0 .3em #f0f,0 0 .6em #f0f",
    "color:#ff9a2e;text-shadow:0 0 .08em #a30;letter-spacing:.08em",
    "color:#fff;backdrop-filter:blur(6px) brightness(.7);padding:.3em .6em;border-radius:1em",
    "color:#fff;background:#080808c0;padding:.1em .3em",
    "color:#111;background:#ffe600;padding:.1em .3em;transform:skewX(-12deg);font-weight:bold",
    "color:#fff;border:.08em solid #fff;padding:.15em .5em;text-transform:uppercase;text-shadow:0 0 3px #0008",
    "color:#e11;font-weight:bold",
    "color:#fff;font-style:italic;text-decoration:underline;text-shadow:1px 1px 2px #000",
    f"color:#fff;background:linear-gradient(#123a7a,#061530);border-top:.2em solid #e8b400;padding:.3em;{_WIDE}",
    "color:#222;background:#fff;padding:.3em .6em;border-radius:.8em .8em .8em 0;box-shadow:0 .1em .4em #0008",
    "frame background:#fff;color:#0f1419",
    "frame background:#15202b;color:#e7e9ea",
    "frame background:#000;color:#fff;padding-block:9em",
    "frame background:#fafafa;color:#262626;padding:7em 0",
]  # fmt: skip
POST = """<div id=all style="width:{width}px;font:{size}px own;padding:1em 1em 1em 4em;{style}">
<p style="margin:0 0 1em">9:41 <b style="float:right">5G ▮▮▮</b></p>
<span style="float:left;margin-left:-3em;width:2.5em;height:2.5em;border-radius:50%;
background:linear-gradient(#c84,#248)"></span><b>Newsdesk</b> <span style="opacity:.6">@desk · 2h</span>
<p style="margin:.3em 0 .7em">{text}</p><img src="{photo}" style="width:100%;border-radius:.8em">
<p style="opacity:.6;word-spacing:1.5em">♡ 312 ↻ 88 ✉ 14</p></div>"""
CAPTION = """<div id=all style="position:relative;width:{width}px;overflow:hidden">
<img src="{photo}" style="display:block;width:100%"><div style="position:absolute;white-space:nowrap;
font:{size}px own;left:{x}%;top:{y}%;translate:-{x}% -{y}%;{style}">{text}</div></div>"""


def write(photos, split, folder):
    """Yields each photo with its captioned file, the place that this names, and the style.

    Beside each file lies its twin, plain-*.jpg, which is resized and compressed alike.
    """
    styles = STYLES[split == "test" :: 2]
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for number, photo in enumerate(photos):
            dice, style = random.Random(f"{split} {number}"), styles[number % len(styles)]
            place = dice.choice([one for one in PLACES if one[2] != photo.country])
            language, text = "en", dice.choice(WORDINGS).format(*place)
            if dice.random() < 0.35:
                language, text = dice.choice(
                    list(zip(LANGUAGES, PLACES[place].split(), strict=True))
                )
            width = Image.open(photo.file).width * dice.choice([1, 2])
            size = min(width * dice.uniform(0.04, 0.13), 1.25 * width / len(text))
            font, _ = dice.choice(dice.choice(fonts(language, held_out=True)))
            html = (POST if style.startswith("frame") else CAPTION).format(
                width=width,
                size=width / 24 if style.startswith("frame") else size,
                style=style.removeprefix("frame"),
                text=text,
                photo=_inline(photo.file),
                x=dice.choice([3, 50, 50, 97, dice.randint(0, 100)]),
                y=dice.choice([4, 50, 94, dice.randint(0, 100), dice.randint(0, 100)]),
            )
            face = f"<style>@font-face{{font-family:own;src:url({_inline(font)})}}</style>"
            page.set_content(f"{face}<body style='margin:0'>{html}")
            page.evaluate("document.fonts.ready")
            path = folder / f"{number:03}.jpg"
            box = page.locator("#all").bounding_box()
            page.screenshot(
                path=path, quality=(quality := dice.randint(70, 95)), clip=box, full_page=True
            )
            page.set_content(f"<img src='{_inline(photo.file)}' width={width}>")
            page.locator("img").screenshot(path=folder / f"plain-{path.name}", quality=quality)
            yield photo, str(path), place[0], style


def _inline(path):
    return f"data:;base64,{base64.b64encode(Path(path).read_bytes()).decode()}"
