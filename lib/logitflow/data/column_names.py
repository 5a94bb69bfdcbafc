"""What a column's name suggests. A name is a hint: the values have to bear it out."""

import re
from enum import Enum, auto
from functools import lru_cache

from logitflow import limits

# Those whom a table follows over several rows.
_PEOPLE = (
    "subject|subj|usubj|patient|pat|pt|participant|respondent|person|individual|user|customer|cust"
    "|client|member|employee|student|pupil|volunteer|applicant|borrower|donor|player|speaker|mrn"
    "|paciente|cliente|kunde|proband|patienten|kunden|患者|病人|客户|用户|会员|学生|受试者"
)
# The same, but alone these words may also name a size or a kind.
_UNITS = (
    "child|kid|mother|family|household|hh|account|case|contact|visitor|driver|worker|passenger"
    "|animal|mouse|rat|dog|cow|bird|litter|herd|firm|company|device|sensor|machine|session|cluster|nr"
    "|phone|telephone|mobile|iban"
)
# What many rows have in common without being about the same one.
_KINDS = (
    "post|postcode|postal|zip|zipcode|plz|product|item|sku|article|brand|model|make|store|shop"
    "|branch|merchant|town|city|county|district|region|state|country|area|category|cat|type|class"
    "|kind|level|department|occupation|job|industry|diagnosis|icd|treatment|variety|species"
    "|team|club|sector|language|channel|month|week|weekday|day|quarter|period|season"
    "|邮编|商品|产品|门店|城市"
)
_GLUED = r"(?!.*([abcmouvw]|val|sol|lip|rap|[bg]r|pt)id$)[a-z]{2,}id"  # schoolid, but not paid
_KEY = "id|uuid|guid|identifier|编号"
_NUMBER = "no|nr|num|number|key|code|ref|name|号"


class Hint(Enum):
    SUBJECT_KEY = auto()  # patient_id, CustomerNo, id
    PERSON = auto()  # patient
    UNIT = auto()  # family
    NAME = auto()  # full_name, which two people may share
    KIND_KEY = auto()  # StoreID, postcode
    KIND = auto()  # product
    KEY = auto()  # loan_id
    NONE = auto()


_HINTS = {
    Hint.SUBJECT_KEY: (
        rf"(.* )?(({_PEOPLE}|{_UNITS}) ?({_KEY})|({_PEOPLE}) ?({_NUMBER}))"
        rf"|({_KEY}) ?({_PEOPLE}|{_UNITS})"
        r"|id|uuid|guid|id ?(no|nr|num|number|code)|[psu]id|mrn|ssn|seqn|编号"
    ),
    Hint.PERSON: _PEOPLE,
    Hint.NAME: "(full ?)?name|address",
    Hint.KIND_KEY: (
        rf"(.* )?({_KINDS}) ?({_KEY}|code)|({_KEY}) ?({_KINDS})|(.* )?(zip|plz|sku|邮编)"
    ),
    Hint.KIND: rf"(.* )?({_KINDS})( ?(name|abbr|no|number|[0-9]+))?",
    Hint.UNIT: f"({_UNITS})( ?({_NUMBER}))?|{_GLUED}",
    Hint.KEY: r"(.* )?(id|uuid|guid)|id .*|.*编号.*|unnamed [0-9]+",
}
_SERIAL = (
    r"(.* )?(no|nr|num|number|key|code|ref|serial)|.*序号.*|"
    rf"|(index|idx|row|record|order|invoice|ticket|phone|{_PEOPLE}|case|passenger|account)"
    r" ?(id|names?|number)?"
)
# Not just any word may go with these: `MPG.city` and `years in occupation` are amounts.
_WHOSE = (
    "mom|dad|mothers?|fathers?|maternal|paternal|parents?|spouse|child|patient|respondent|birth"
    "|home|study|trial|census"
)
_UNORDERED = (
    rf"(({_WHOSE})( s)? ?)?(race|ethnic(ity)?|race ?eth(nicity)?|religion|denomination|nationality"
    r"|language|marital|marstat|civil status|occup(ation)?|profession|industry|sector|department"
    r"|region|country|state|province|county|district|city|site|cent(er|re)|clinic|store|brand"
    rf"|species|breed|variety|method)( ?({_WHOSE}|status|group|cat|category|cd|code|no))?"
    r"|(?!(n|no|num|number|count) ).*type"
)
_DATE = r"(.* )?(date|datetime|timestamp|dob)( .*)?|.* at|.*日期.*"
_SCALE = r"(.* )?(age|year|month|week|day|doy|hour|minute|time|dose)s?( .*)?"
_TELEPHONE = (
    r"(.* )?((tele|cell)?phone|tel|telefon|tel[eé]fono|mobile|fax|msisdn)"
    r" ?(no|nr|num|number|nummer|[0-9])?|.*(电话|手机)(号码?)?"
)
_COUNT = (
    r"freq|frequency|frequencies|fweight|freq ?(weight|wt)|n|num|number|counts?|cnt|cases|total"
    r"|(n|num|number|no|count)( of)? ?(obs|observations|cases|rows|people|persons|patients)"
    r"|anzahl|häufigkeit|frecuencia|effectif|频数|人数"
)
_TRIALS = (
    r"(.* )?(n ?)?(n|m|num|number|total|tot|size|trials?|attempts|tested|exposed|examined|enrolled"
    r"|risk)( .*)?"
)
_WEIGHT = r"(weights?|wts?|wgt|wght|wgts)"
_SAMPLING_WEIGHT = (
    rf"(.* )?(sample|sampling|samp|smpl?|survey|svy|design|probability|prob|population|pop|case"
    rf"|analysis|respondent|household|hh|person|raked|raking|calibrated|calibration|expansion"
    rf"|interview|panel|rim|strat|poststrat|stratification|inclusion|ip|ipw|fnl) ?{_WEIGHT}( .*)?"
    rf"|{_WEIGHT} ?(sample|sampling|survey|svy|final|design|factor)"
    r"|[pd]weight|perweight|perwt|finalwt|finalwgt|pwgtp|wgtp"
    r"|wt(mec|int) ?[0-9] ?yr|wtssall|wtfa|llcpwt"
    r"|pspwght|anweight|asecwt|wtfinl|ipw|iptw|(expansion|raising|grossing|weighting) factor"
    r"|ponderador|pond[eé]ration|gewichtung(sfaktor)?|.*权重|.*权数"
)


@lru_cache(limits.COLUMNS)
def _words(name: str) -> str:
    """Names are compared as lower-case words: `PatientID` and `patient.id` are `patient id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.replace("#", " no ").lower()))


def _is(pattern: str, name: str) -> bool:
    return re.fullmatch(pattern, _words(name)) is not None


def hint(name: str) -> Hint:
    return next((hint for hint, pattern in _HINTS.items() if _is(pattern, name)), Hint.NONE)


def names_a_serial(name: str) -> bool:
    return _is(_SERIAL, name)


def names_unordered_kinds(name: str) -> bool:
    return _is(_UNORDERED, name)


def names_a_date(name: str) -> bool:
    return _is(_DATE, name)


def names_a_scale(name: str) -> bool:
    """One whose whole numbers follow each other as serial numbers do."""
    return _is(_SCALE, name)


def names_a_telephone(name: str) -> bool:
    return _is(_TELEPHONE, name)


def names_a_count(name: str) -> bool:
    return _is(_COUNT, name)


def names_trials(name: str) -> bool:
    return _is(_TRIALS, name) or names_a_count(name)


def names_a_sampling_weight(name: str) -> bool:
    return _is(_SAMPLING_WEIGHT, name)


def names_a_doubtful_weight(name: str) -> bool:
    """More often of a survey than of a body."""
    return _is(rf"final {_WEIGHT}|weights|wts|wgts?|wght", name)


def names_a_body_weight(name: str) -> bool:
    """Or it might: `wt` does."""
    return _is(rf"(body ?)?({_WEIGHT}|gewicht|poids|peso)( ?(kg|lbs?))?", name)


def names_some_weight(name: str) -> bool:
    """Of a body or of a survey: the name does not say."""
    return _is(rf"(final )?{_WEIGHT}|w|pw|gewicht|poids|peso", name)
