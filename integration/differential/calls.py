"""A call of every built-in, with a `{kind}` of value in place of each argument.

The differential test fills the gaps with random columns and literals, and the benchmark with typical ones.
"""


def each(names: str, *argument_lists: str) -> list[str]:
    return [f"{name}({arguments})" for name in names.split() for arguments in argument_lists]


OPERATORS = [
    *(f"{{number}} {operator} {{number}}" for operator in ["+", "-", "*", "/", "%"]),
    *(f"{{integer}} {operator} {{integer}}" for operator in ["&", "|", "^"]),
    *(f"{{any}} {operator} {{any}}" for operator in ["=", "<>", "<", "<=", ">", ">=", "<=>"]),
    "{integer} DIV {positive}",
    "~ {integer}",
    "{boolean} AND {boolean}",
    "{boolean} OR {boolean}",
    "NOT {boolean}",
    "{number} BETWEEN {number} AND {number}",
    "{any} IN ({any}, {any})",
    "{any} IS NOT DISTINCT FROM {any}",
    "{time} + {interval}",
    "{time} - {interval}",
    "{time} - {time}",
    "{ints}[{small}]",
    "{map}[{word}]",
    "CASE WHEN {boolean} THEN {any} ELSE {any} END",
    "CAST({any} AS {type})",
]

SCALARS = [
    *each("if", "{boolean}, {any}, {any}"),
    *each("coalesce nvl nullif greatest least", "{any}, {any}"),
    *each("isnull isnotnull hash murmur_hash typeof", "{any}"),
    *each("istrue isnottrue isfalse isnotfalse", "{boolean}"),
    *each("abs acos asin atan cbrt ceil cos cosh degrees exp floor ln log10 log2 negative positive", "{number}"),
    *each("radians sign sin sinh sqrt tan tanh", "{number}"),
    *each("round bround trunc", "{number}, {places}", "{number}"),
    *each("log power pmod", "{number}, {number}"),
    *each("shiftleft shiftright shiftrightunsigned", "{integer}, {small}"),
    *each("bin chr hex", "{integer}"),
    *each("factorial space", "{small}"),
    *each("conv", "{integer}, {base}, {base}", "{text}, {base}, {base}"),
    *each("width_bucket", "{number}, 0, 100, {positive}"),
    *each("e pi current_catalog", ""),
    *each("length character_length octet_length ascii trim ltrim rtrim upper lower reverse initcap", "{text}"),
    *each("quote soundex sentences hex unhex unbase64 crc32 md5 sha1 mask_hash", "{text}"),
    *each("substr", "{text}, {small}, {small}", "{text}, {small}", "{binary}, {small}, {small}"),
    *each("trim ltrim rtrim instr find_in_set levenshtein", "{text}, {word}"),
    *each("lpad rpad", "{text}, {positive}, {word}"),
    *each("repeat", "{text}, {small}"),
    *each("concat field", "{text}, {text}", "{any}, {any}, {any}"),
    *each("concat_ws", "{word}, {text}, {texts}"),
    *each("elt", "{small}, {text}, {any}"),
    *each("printf", "{double_format}, {double}", "{integer_format}, {integer}", "'%s|%8s|%b', {any}, {any}, {any}"),
    *each("format_number", "{number}, {positive}", "{number}, {number_pattern}"),
    *each("locate", "{word}, {text}, {small}"),
    *each("substring_index", "{text}, {word}, {small}"),
    *each("replace translate", "{text}, {word}, {word}"),
    *each("base64", "{binary}"),
    *each("encode", "{text}, {charset}"),
    *each("decode", "{binary}, 'ISO-8859-1'"),
    *each("deserialize", "'H4sIAAAAAAACA0tKTQUAacxAkQMAAAA=', if({boolean}, 'gzip', 'none')"),
    *each("parse_url", "{url}, {url_part}", "{url}, 'QUERY', 'q'"),
    "{text} LIKE {like}",
    "{text} LIKE ANY ({like}, {like})",
    "{text} LIKE ALL ({like}, {like})",
    "{text} RLIKE {regex}",
    *each("regexp_extract", "{text}, {regex}, 0", "{text}, concat('(', {regex}, ')')"),
    *each("regexp_replace", "{text}, {regex}, {replacement}"),
    *each("split", "{text}, {regex}"),
    *each("str_to_map", "{text}, ' ', {word}", "{text}"),
    *each("year quarter month weekofyear day dayofweek hour minute second to_date last_day", "{moment}"),
    *each("floor_year floor_quarter floor_month floor_week floor_day floor_hour floor_minute", "{timestamp}"),
    *each("floor_second to_epoch_milli datetime_legacy_hybrid_calendar", "{timestamp}"),
    *each("tumbling_window", "{timestamp}, interval '7' minute"),
    *each("trunc", "{moment}, {unit}"),
    *each("date_add date_sub add_months", "{moment}, {small}"),
    *each("datediff months_between", "{moment}, {moment}"),
    *each("next_day", "{moment}, {weekday}"),
    *each("date_format", "{moment}, {date_pattern}"),
    *each("from_unixtime", "{seconds}", "{seconds}, {date_pattern}"),
    *each("unix_timestamp to_unix_timestamp", "{moment}", "{time_text}, {date_pattern}"),
    "unix_timestamp(date_format({timestamp}, {date_pattern!same}), {date_pattern!same})",
    *each("from_utc_timestamp to_utc_timestamp", "{moment}, {zone}"),
    "CAST({time} AS string FORMAT {template})",
    "CAST(CAST({time} AS string FORMAT {template!same}) AS timestamp FORMAT {template!same})",
    *each("array struct", "{any}, {any}"),
    *each("map", "{text}, {any}"),
    *each("named_struct", "'a', {any}"),
    *each("size sort_array array_min array_max array_distinct array_compact", "{ints}", "{texts}"),
    *each("size map_keys map_values", "{map}"),
    *each("array_contains array_position array_remove array_append", "{ints}, {small}", "{texts}, {word}"),
    *each("array_union array_intersect array_except", "{ints}, {ints}"),
    *each("array_slice", "{ints}, 1, {positive}"),
    *each("array_join", "{texts}, '-'", "{ints}, '-', '?'"),
    *each("sort_array_by", "array(struct({small}, 1), struct({small}, 2)), 'col1'"),
    *each("create_union", "if({boolean}, 0, 1), {small}, {text}"),
    *each("extract_union", "create_union(if({boolean}, 0, 1), {small}, {text})"),
    *each("get_json_object", "{json}, {json_path}"),
    *each("json_read", "concat('[', {small}, ']'), 'array<int>'"),
    *each("xpath", "{xml}, 'a/b/text()'"),
    *each("xpath_string xpath_boolean xpath_short xpath_int xpath_long xpath_float xpath_double", "{xml}, {xpath}"),
    *each("sha2", "{text}, 256", "{binary}, 512"),
    *each("aes_encrypt", "{text}, '0123456789abcdef'"),
    *each("aes_decrypt", "aes_encrypt({text}, '0123456789abcdef'), '0123456789abcdef'"),
    *each("mask", "{text}", "{any}"),
    *each("mask_first_n mask_last_n mask_show_first_n mask_show_last_n", "{text}, 3", "{integer}, 2"),
]

# Two servers cannot agree on these, but they can be timed.
UNREPEATABLE = [
    *each("rand uuid surrogate_key current_date current_timestamp current_database current_user current_groups", ""),
    *each("current_authorizer version buildversion", ""),
    *each("assert_true", "{small} IS NULL OR {small} < 1000"),
]

AGGREGATES = [
    *each("count min max", "{any}"),
    *each("sum avg stddev_pop stddev_samp var_pop var_samp", "{number}"),
    *each("corr covar_pop covar_samp regr_avgx regr_avgy regr_count regr_intercept regr_r2", "{double}, {small}"),
    *each("regr_slope regr_sxx regr_sxy regr_syy", "{double}, {small}"),
    *each("percentile percentile_cont percentile_disc", "{small}, 0.3"),
    *(f"sort_array({call})" for call in each("collect_list collect_set", "{text}")),
]

ESTIMATES = [
    *each("approx_distinct", "{any}"),
    *each("percentile_approx", "{double}, 0.3"),
    *each("histogram_numeric", "{double}, 10"),
    *each("ngrams", "{texts}, 2, 10"),
    *each("context_ngrams", "{texts}, array('a', NULL), 10"),
]

WINDOWS = [
    *each("row_number rank dense_rank percent_rank cume_dist", ""),
    *each("ntile", "3"),
    *each("lag lead first_value last_value", "{any}"),
]

GENERATORS = [
    *each("explode posexplode", "{ints}"),
    *each("inline", "array(struct({small}), struct({small}))"),
    *each("stack", "2, {small}, {small}"),
    *each("json_tuple", "{json}, 'a', 'b'"),
    *each("parse_url_tuple", "{url}, 'HOST', 'QUERY:q'"),
    *each("replicate_rows", "2L, {small}"),
]

# Called above by their syntax, or tested with the files and GROUP BY clauses that they need.
WRITTEN_OTHERWISE = ["likeany", "likeall", "cast_format", "index", "in_file", "grouping"]
