"""What kind of thing a clue is about."""

import re

OTHER = "other"
# The first word of a sentence that is listed here decides, so longer phrases stand first.
_WORDS = {
    "road markings": "road (?:line|marking)|(?:cent(?:re|er|ral)|edge|middle|outer|yellow|white|"
    "dashed|double|solid) line|marking|dashe|crosswalk|crossing|rumble strip|kerb|curb",
    "driving side": r"(?:driv\w+|traffic)(?: \w+){0,4} (?:left|right)|(?:left|right)-hand",
    "plates": "plate",
    "bollards": "bollard|delineator|marker post|guard ?rail|barrier|reflector|snow pole|marker",
    "poles": "pole|pylon|power line|wire|cable|street ?light|street ?lamp|lamp ?post|transformer",
    "script": "script|alphabet|letter|lettering|language|character|cyrillic|word|writing|diacritic",
    "signs": "sign|signage|signpost|chevron|billboard|shield|traffic light|speed limit|signal",
    "flags": "flag",
    "vehicles": "car|taxi|cab|bus|buse|truck|lorry|lorrie|tram|train|scooter|motorbike|motorcycle|"
    "tuk-tuk|rickshaw|bicycle|vehicle|minibus|minibuse|pickup|van|boat|ferry|ferrie|tricycle",
    "architecture": "house|building|roof|architecture|church|churche|temple|mosque|facade|façade|"
    "wall|apartment|flat block|cottage|barn|brick|balcony|balconie|window|castle|tower|village|"
    "farmhouse|shrine|pagoda|home|hut|block|shop|shophouse|bungalow|chalet|cathedral|monastery|"
    "monasterie|stupa|skyscraper|townhouse|dome|minaret|ruin|fort|palace|windmill|cabin",
    "street furniture": "fence|bin|post ?box|post ?boxe|mailbox|mailboxe|hydrant|bench|benche|"
    "shelter|pavement|sidewalk|kiosk|water tank|stall|phone box|phone boxe",
    "vegetation": "tree|forest|palm|grass|grassland|vegetation|pine|birch|birche|spruce|crop|field|"
    "vineyard|plantation|scrub|bush|bushe|cactus|cacti|hedge|hedgerow|eucalyptus|woodland|wood|"
    "jungle|rainforest|savanna|savannah|pasture|meadow|paddy|paddie|grove|orchard|shrub|farmland",
    "landscape": "mountain|hill|soil|desert|landscape|terrain|plain|coast|beach|beache|lake|river|"
    "valley|cliff|snow|volcano|volcanoe|fjord|steppe|dune|plateau|peak|rock|glacier|lagoon|canyon|"
    "tundra|moor|moorland|earth|gorge|canal|flat|hilly|mountainous|waterfall|island",
    "roads": "road|highway|motorway|street|lane|asphalt|cobblestone|track|bridge|roundabout",
    "camera": "camera|coverage|antenna|blur|roof rack|snorkel",
}
_PATTERNS = {cue: re.compile(rf"\b(?:{words})s?\b", re.I) for cue, words in _WORDS.items()}
# Nearly everything stands by a road, so these decide only when nothing else does.
_LAST_RESORT = ("roads", "camera")


def cue_of(sentence: str) -> str:
    found = [
        (cue in _LAST_RESORT, match.start(), order, cue)
        for order, (cue, pattern) in enumerate(_PATTERNS.items())
        if (match := pattern.search(sentence))
    ]
    return min(found)[-1] if found else OTHER
