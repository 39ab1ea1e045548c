//! Text whose shape is known though its value is not: a clock, a UUID, or a template around an unknown.

use std::fmt;
use std::rc::Rc;

use icu_normalizer::DecomposingNormalizerBorrowed;

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const RFC_3339: &str = "YYYY-MM-DD'T'hh:mm:ssZ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
    ShortYear,
    HourOfHalfDay,
    /// From 1, which is Monday.
    Weekday,
    /// 1 before noon, and 2 from then on.
    HalfDay,
}

/// Indexed by `Field`.
type Fields = [Option<u32>; 10];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Piece {
    Text(String),
    /// A number of the clock, in `low..=high`, padded to `width` digits.
    Clock {
        field: Field,
        width: usize,
        low: u32,
        high: u32,
    },
    /// A name for a field of the clock. The first stands for 1.
    Name(Field, Vec<String>),
    Uuid {
        upper: bool,
    },
    /// Matches nothing: the clock beside it runs this many seconds ahead.
    Offset(i64),
    Anything,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Form(pub(crate) Rc<[Piece]>);

/// What matching a form found in a text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reading {
    fields: Fields,
    /// Of the last clock alone. Two clocks can be read at different times.
    latest: Fields,
    pub(crate) offset: i64,
    standard_uuid: bool,
}

impl Reading {
    /// The seconds since 1970 at which the clock can have been read, if it shows the year.
    pub(crate) fn moments(&self) -> Option<std::ops::RangeInclusive<i64>> {
        let [year, month, day, ..] = self.fields;
        let first =
            jiff::civil::Date::new(year?.try_into().ok()?, month.unwrap_or(1) as i8, day.unwrap_or(1) as i8).ok()?;
        let last = match (month, day) {
            (None, _) => first.last_of_year(),
            (_, None) => first.last_of_month(),
            _ => first,
        };
        let seconds = |time| jiff::tz::Offset::UTC.to_timestamp(time).ok()?.as_second().checked_sub(self.offset);
        Some(seconds(first.at(0, 0, 0, 0))?..=seconds(last.at(23, 59, 59, 0))?)
    }

    /// Whether what was read is this moment, moved by the clock's offset.
    pub(crate) fn tells(&self, moment: jiff::Timestamp) -> bool {
        moment.checked_add(jiff::SignedDuration::from_secs(self.offset)).is_ok_and(|moved| {
            let time = jiff::tz::Offset::UTC.to_datetime(moved);
            let small = [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(i64::from);
            let actual = [i64::from(time.year())].into_iter().chain(small);
            self.fields.iter().zip(actual).all(|(read, actual)| read.is_none_or(|read| i64::from(read) == actual))
        })
    }

    /// `None` if no moment has this value beside those that the same clock has shown.
    fn note(&mut self, field: Field, value: u32) -> Option<()> {
        (*self.latest[field as usize].get_or_insert(value) == value).then_some(())?;
        self.fields[field as usize] = Some(value);
        let [year, month, day, hour, _, _, short_year, short_hour, weekday, half] = self.latest;
        let leap_year = 2000;
        let date =
            jiff::civil::Date::new(year.unwrap_or(leap_year) as i16, month.unwrap_or(1) as i8, day.unwrap_or(1) as i8)
                .ok()?;
        let implied = [
            (short_year, year.map(|year| year % 100)),
            (short_hour, hour.map(|hour| (hour + 11) % 12 + 1)),
            (half, hour.map(|hour| hour / 12 + 1)),
            (weekday, year.and(month).and(day).map(|_| date.weekday().to_monday_one_offset() as u32)),
        ];
        implied
            .into_iter()
            .filter_map(|(shown, implied)| shown.zip(implied))
            .all(|(one, other)| one == other)
            .then_some(())
    }

    /// Clocks seldom strike the hour, and `uuid()` seldom sets a standard UUID's version bits.
    pub(crate) fn looks_chosen(&self) -> bool {
        self.standard_uuid || self.fields[Field::Minute as usize..=Field::Second as usize] == [Some(0), Some(0)]
    }
}

impl Form {
    pub(crate) fn clock(offset: i64) -> Self {
        Self::formatted(RFC_3339, offset).unwrap_or_else(|| Self([Piece::Anything].into()))
    }

    /// Its offset, if it is a whole RFC 3339 clock and nothing else.
    pub(crate) fn as_clock(&self) -> Option<i64> {
        let Some(Piece::Offset(offset)) = self.0.first() else { return None };
        (*self == Self::clock(*offset)).then_some(*offset)
    }

    /// The clock in a `formatdate` layout. Terraform's clocks are in UTC.
    pub(crate) fn formatted(layout: &str, offset: i64) -> Option<Self> {
        let number = |field, width, low, high| Piece::Clock { field, width, low, high };
        let names = |field, names: &[&str], length: usize| {
            Piece::Name(field, names.iter().map(|name| name.chars().take(length).collect()).collect())
        };
        let mut pieces = vec![Piece::Offset(offset)];
        let mut rest = layout;
        while let Some(letter) = rest.chars().next() {
            if letter == '\'' {
                let (quoted, tail) = rest[1..].split_once('\'').filter(|(_, tail)| !tail.starts_with('\''))?;
                pieces.push(Piece::Text(if quoted.is_empty() { "'" } else { quoted }.to_owned()));
                rest = tail;
                continue;
            }
            let (run, tail) = rest.split_at(rest.len() - rest.trim_start_matches(letter).len());
            rest = tail;
            pieces.push(match (letter, run.len()) {
                ('Y', 4) => number(Field::Year, 4, 1970, 9999),
                ('Y', 2) => number(Field::ShortYear, 2, 0, 99),
                ('M', width @ 1..=2) => number(Field::Month, width, 1, 12),
                ('D', width @ 1..=2) => number(Field::Day, width, 1, 31),
                ('h', width @ 1..=2) => number(Field::Hour, width, 0, 23),
                ('H', width @ 1..=2) => number(Field::HourOfHalfDay, width, 1, 12),
                ('m', width @ 1..=2) => number(Field::Minute, width, 0, 59),
                ('s', width @ 1..=2) => number(Field::Second, width, 0, 59),
                ('M', 3) => names(Field::Month, &MONTHS, 3),
                ('M', 4) => names(Field::Month, &MONTHS, usize::MAX),
                ('E', 3) => names(Field::Weekday, &WEEKDAYS, 3),
                ('E', 4) => names(Field::Weekday, &WEEKDAYS, usize::MAX),
                ('A', 2) => names(Field::HalfDay, &["AM", "PM"], 2),
                ('a', 2) => names(Field::HalfDay, &["am", "pm"], 2),
                ('Z', 1) => Piece::Text("Z".into()),
                ('Z', 3) => Piece::Text("UTC".into()),
                ('Z', 4) => Piece::Text("+0000".into()),
                ('Z', 5) => Piece::Text("+00:00".into()),
                _ if letter.is_ascii_alphabetic() => return None,
                _ => Piece::Text(run.to_owned()),
            });
        }
        Some(Self(pieces.into()))
    }

    pub(crate) fn weight(&self) -> usize {
        self.0.iter().map(|piece| if let Piece::Text(text) = piece { 8 + text.len() } else { 8 }).sum()
    }

    /// Whether part of it could be any text.
    pub(crate) fn is_open(&self) -> bool {
        self.0.contains(&Piece::Anything)
    }

    /// Go and Rust differ on a few letters outside ASCII.
    pub(crate) fn with_case(&self, upper: bool) -> Option<Self> {
        let convert = |text: &String| if upper { text.to_uppercase() } else { text.to_lowercase() };
        let pieces = self.0.iter().map(|piece| match piece {
            Piece::Text(text) => Piece::Text(convert(text)),
            Piece::Name(field, names) => Piece::Name(*field, names.iter().map(convert).collect()),
            Piece::Uuid { .. } => Piece::Uuid { upper },
            other => other.clone(),
        });
        self.to_string().is_ascii().then(|| Self(pieces.collect()))
    }

    /// Replaces one character, if only the fixed text can hold it.
    pub(crate) fn replacing(&self, from: char, to: &str) -> Option<Self> {
        let pieces = self.0.iter().map(|piece| match piece {
            Piece::Text(text) => Some(Piece::Text(text.replace(from, to))),
            Piece::Clock { .. } if !from.is_ascii_digit() => Some(piece.clone()),
            Piece::Offset(_) => Some(piece.clone()),
            _ => None,
        });
        pieces.collect::<Option<_>>().map(Self)
    }

    /// `None` if the text cannot be of this form.
    pub(crate) fn read(&self, text: &str) -> Option<Reading> {
        if text.is_ascii() {
            return self.read_plainly(text);
        }
        // An accent may have been composed with the letter of another piece.
        let apart = |text: &str| DecomposingNormalizerBorrowed::new_nfd().normalize(text).into_owned();
        let pieces = self
            .0
            .iter()
            .map(|piece| if let Piece::Text(fixed) = piece { Piece::Text(apart(fixed)) } else { piece.clone() });
        Self(pieces.collect()).read_plainly(&apart(text))
    }

    fn read_plainly(&self, text: &str) -> Option<Reading> {
        if self.is_open() {
            return self.has_fixed_text_of(text).then(Reading::default);
        }
        let mut reading = Reading::default();
        let rest = self.0.iter().try_fold(text, |rest, piece| piece.take(rest, &mut reading))?;
        rest.is_empty().then_some(reading)
    }

    fn has_fixed_text_of(&self, text: &str) -> bool {
        let (mut rest, mut anchored) = (Some(text), true);
        for (index, piece) in self.0.iter().enumerate() {
            let Piece::Text(fixed) = piece else {
                anchored = false;
                continue;
            };
            rest = rest.and_then(|rest| match (anchored, index + 1 == self.0.len()) {
                (_, true) => rest.strip_suffix(fixed.as_str()),
                (true, false) => rest.strip_prefix(fixed.as_str()),
                (false, false) => rest.split_once(fixed.as_str()).map(|(_, after)| after),
            });
        }
        rest.is_some()
    }
}

impl Piece {
    pub(super) fn is_never_empty(&self) -> bool {
        match self {
            Self::Text(text) => !text.is_empty(),
            other => !matches!(other, Self::Offset(_) | Self::Anything),
        }
    }

    fn take<'t>(&self, text: &'t str, reading: &mut Reading) -> Option<&'t str> {
        match self {
            Self::Text(fixed) => text.strip_prefix(fixed.as_str()),
            Self::Name(field, names) => {
                let (rest, number) =
                    names.iter().zip(1..).find_map(|(name, at)| Some((text.strip_prefix(name.as_str())?, at)))?;
                reading.note(*field, number).map(|()| rest)
            }
            Self::Clock { field, width, low, high } => {
                let (number, rest) = (*width..=2.max(*width)).rev().find_map(|length| {
                    let (digits, rest) = text.split_at_checked(length)?;
                    let number: u32 = digits.parse().ok()?;
                    let is_padded_so = !digits.starts_with('+') && (length == *width || !digits.starts_with('0'));
                    (is_padded_so && (*low..=*high).contains(&number)).then_some((number, rest))
                })?;
                reading.note(*field, number).map(|()| rest)
            }
            Self::Uuid { upper } => {
                let (uuid, rest) = text.split_at_checked(36)?;
                let fits = |(index, c): (usize, char)| match index {
                    8 | 13 | 18 | 23 => c == '-',
                    _ => c.is_ascii_digit() || (c.is_ascii_hexdigit() && c.is_ascii_uppercase() == *upper),
                };
                let bytes = uuid.as_bytes();
                reading.standard_uuid |= b"45".contains(&bytes[14]) && b"89abAB".contains(&bytes[19]);
                uuid.chars().enumerate().all(fits).then_some(rest)
            }
            Self::Offset(seconds) => {
                (reading.offset, reading.latest) = (*seconds, Fields::default());
                Some(text)
            }
            Self::Anything => None,
        }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|piece| match piece {
            Piece::Text(text) => f.write_str(text),
            Piece::Clock { field, width, .. } => {
                f.write_str(&["Y", "M", "D", "h", "m", "s", "Y", "H", "E", "A"][*field as usize].repeat(*width))
            }
            Piece::Name(..) => f.write_str("(name)"),
            Piece::Uuid { .. } => f.write_str("(new UUID)"),
            Piece::Offset(_) => Ok(()),
            Piece::Anything => f.write_str("(known after apply)"),
        })
    }
}
