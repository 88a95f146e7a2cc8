//! The names of time zones. The zone database has the common abbreviations; Java has more, and long names too.

use common::text::{parse_zone, split_seconds};
use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};

/// Abbreviation, long name, a region that uses it, and the minutes from UTC.
const NAMES: &[(&str, &str, &str, i32)] = &[
    ("UTC", "Coordinated Universal Time", "UTC", 0),
    ("GMT", "Greenwich Mean Time", "GMT", 0),
    ("BST", "British Summer Time", "Europe/London", 60),
    ("WET", "Western European Standard Time", "Europe/Lisbon", 0),
    ("WEST", "Western European Summer Time", "Europe/Lisbon", 60),
    ("CET", "Central European Standard Time", "Europe/Paris", 60),
    ("CEST", "Central European Summer Time", "Europe/Paris", 120),
    ("EET", "Eastern European Standard Time", "Europe/Bucharest", 120),
    ("EEST", "Eastern European Summer Time", "Europe/Bucharest", 180),
    ("MSK", "Moscow Standard Time", "Europe/Moscow", 180),
    ("TRT", "Turkey Time", "Europe/Istanbul", 180),
    ("SAST", "South Africa Standard Time", "Africa/Johannesburg", 120),
    ("GST", "Gulf Standard Time", "Asia/Dubai", 240),
    ("IST", "India Standard Time", "Asia/Kolkata", 330),
    ("NPT", "Nepal Time", "Asia/Kathmandu", 345),
    ("ICT", "Indochina Time", "Asia/Bangkok", 420),
    ("ICT", "Indochina Time", "Asia/Ho_Chi_Minh", 420),
    ("SGT", "Singapore Standard Time", "Asia/Singapore", 480),
    ("MYT", "Malaysia Time", "Asia/Kuala_Lumpur", 480),
    ("HKT", "Hong Kong Standard Time", "Asia/Hong_Kong", 480),
    ("JST", "Japan Standard Time", "Asia/Tokyo", 540),
    ("KST", "Korean Standard Time", "Asia/Seoul", 540),
    ("AEST", "Australian Eastern Standard Time", "Australia/Sydney", 600),
    ("AEDT", "Australian Eastern Daylight Time", "Australia/Sydney", 660),
    ("NZST", "New Zealand Standard Time", "Pacific/Auckland", 720),
    ("NZDT", "New Zealand Daylight Time", "Pacific/Auckland", 780),
    ("BRT", "Brasilia Standard Time", "America/Sao_Paulo", -180),
    ("COT", "Colombia Standard Time", "America/Bogota", -300),
    ("EST", "Eastern Standard Time", "America/New_York", -300),
    ("EDT", "Eastern Daylight Time", "America/New_York", -240),
    ("CST", "Central Standard Time", "America/Chicago", -360),
    ("CDT", "Central Daylight Time", "America/Chicago", -300),
    ("CST", "China Standard Time", "Asia/Shanghai", 480),
    ("MST", "Mountain Standard Time", "America/Denver", -420),
    ("MDT", "Mountain Daylight Time", "America/Denver", -360),
    ("PST", "Pacific Standard Time", "America/Los_Angeles", -480),
    ("PDT", "Pacific Daylight Time", "America/Los_Angeles", -420),
    ("AKST", "Alaska Standard Time", "America/Anchorage", -540),
    ("AKDT", "Alaska Daylight Time", "America/Anchorage", -480),
    ("HST", "Hawaii-Aleutian Standard Time", "Pacific/Honolulu", -600),
];

/// Mid-January and mid-July 2020: one of them is in standard time everywhere.
const RECENT_SECONDS: [i64; 2] = [1_579_046_400, 1_594_771_200];

/// The zone's name at an instant, if it has one. Like Java, this gives today's names to times long past.
pub fn zone_name_at(zone: &TimeZone, instant: i128, long: bool) -> Option<String> {
    let info_at = |seconds| Timestamp::from_second(seconds).ok().map(|it| zone.to_offset_info(it));
    let then = info_at(split_seconds(instant).0)?;
    let info = RECENT_SECONDS.into_iter().filter_map(info_at).find(|now| now.dst() == then.dst()).unwrap_or(then);
    let (short, minutes) = (info.abbreviation(), info.offset().seconds() / 60);
    let has_letters = short.starts_with(|c: char| c.is_ascii_alphabetic());
    let known = NAMES.iter().find(|&&(abbreviation, _, region, offset)| {
        offset == minutes && (abbreviation == short || zone.iana_name() == Some(region))
    });
    known.map(|name| if long { name.1 } else { name.0 }).or(has_letters.then_some(short)).map(str::to_owned)
}

/// Reads a zone's name from the start of `rest`. With `fixed`, EST is five hours behind even in summer.
pub fn read_zone(rest: &mut &[u8], fixed: bool) -> Option<TimeZone> {
    let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"/_+-:".contains(byte);
    let word = str::from_utf8(&rest[..rest.iter().take_while(is_part).count()]).ok()?;
    let named = NAMES.iter().find_map(|name @ &(short, long, ..)| match () {
        () if word.eq_ignore_ascii_case(short) => Some((short.len(), name)),
        () => rest.starts_with(long.as_bytes()).then_some((long.len(), name)),
    });
    *rest = &rest[named.map_or(word.len(), |(length, _)| length)..];
    match named {
        Some((_, &(.., minutes))) if fixed => Offset::from_seconds(minutes * 60).ok().map(TimeZone::fixed),
        Some((_, &(_, _, region, _))) => parse_zone(region),
        None => parse_zone(word),
    }
}
