//! The hashes that place rows: PostgreSQL's, which is Bob Jenkins's lookup3, and Spark's variant of Murmur3.
//! Both are written out here because each engine departs from the published function.

use super::column::uuid;
use super::number::{Number, small_number};
use super::time::{UNIX, Y2K, days_since, micros_since};
use super::{Digits, KeyType, NULL_TEXT, Type};

const SPARK_SEED: i32 = 42;

/// The partition that Spark sends a NULL key to. Its hash of NULL is the seed.
pub(crate) fn spark_null_partition(partitions: u32) -> usize {
    (SPARK_SEED as u32 % partitions) as usize
}

/// `ignores_blanks` is GaussDB's setting `string_hash_compatible`.
#[derive(Clone, Copy, PartialEq)]
pub enum Hasher {
    Postgres { ignores_blanks: bool },
    Spark,
}

impl Hasher {
    /// The hash of a key whose columns have these types.
    pub(crate) fn key(self, types: &KeyType, key: &str) -> i32 {
        let start = if self == Self::Spark { SPARK_SEED } else { 0 };
        match types.0[..] {
            [only] => self.add(start, only, (key != NULL_TEXT).then_some(key)),
            _ => types.columns(key).fold(start, |hash, (column, value)| self.add(hash, column, value)),
        }
    }

    /// Extends a key's hash with the salt, as one more int column.
    pub fn salted(self, hash: i32, salt: u32) -> i32 {
        (match self {
            Self::Postgres { .. } => (hash as u32).rotate_left(1) ^ lookup3(&salt.to_le_bytes()),
            Self::Spark => murmur3(&salt.to_le_bytes(), hash as u32),
        }) as i32
    }

    /// Whether a value of the first type hashes as it would after a cast to the second.
    pub(crate) fn agrees(self, stored: Type, cast: Type) -> bool {
        match (self, stored, cast) {
            // Spark pads a char as it reads the table, and after that cannot rely on the table's buckets.
            (Self::Spark, Type::Char(_), _) | (_, Type::Date, Type::Timestamp) => false,
            (_, Type::Varchar(_) | Type::Text, Type::Char(_)) => self == Self::Postgres { ignores_blanks: true },
            _ if stored.is_text() => true,
            (Self::Postgres { .. }, ..) => matches!(stored, Type::Numeric(_)) == matches!(cast, Type::Numeric(_)),
            (Self::Spark, Type::Numeric(Some(ours)), Type::Numeric(Some(theirs))) => {
                ours.scale == theirs.scale && (ours.precision <= LONG_DIGITS) == (theirs.precision <= LONG_DIGITS)
            }
            (Self::Spark, ..) => stored == cast,
        }
    }

    fn add(self, hash: i32, column: Type, value: Option<&str>) -> i32 {
        let drops_blanks = column.is_char() || self == Self::Postgres { ignores_blanks: true };
        let value = value.map(|value| if drops_blanks { value.trim_end_matches(' ') } else { value });
        (match self {
            Self::Postgres { .. } => (hash as u32).rotate_left(1) ^ value.map_or(0, |value| postgres(column, value)),
            Self::Spark => value.map_or(hash as u32, |value| spark(column, value, hash as u32)),
        }) as i32
    }
}

/// Spark holds a decimal of up to this precision in a long.
const LONG_DIGITS: u32 = 18;

fn integer(value: &str) -> i64 {
    small_number(value).map_or_else(|| value.parse().unwrap_or_default(), i64::from)
}

fn postgres(column: Type, value: &str) -> u32 {
    match column {
        Type::Smallint | Type::Int | Type::Bigint => postgres_integer(integer(value)),
        Type::Date => postgres_integer(days_since(Y2K, value).into()),
        Type::Timestamp => postgres_integer(micros_since(Y2K, value)),
        Type::Uuid => lookup3(&uuid(value).unwrap_or_default().to_be_bytes()),
        Type::Numeric(_) => Number::parse(value).map_or(0, |number| postgres_numeric(&number)),
        _ => lookup3(value.as_bytes()),
    }
}

/// The halves are folded so that a bigint hashes as the int of the same value.
fn postgres_integer(value: i64) -> u32 {
    let high = (value >> 32) as u32;
    lookup3(&(value as u32 ^ if value < 0 { !high } else { high }).to_le_bytes())
}

/// Hashes the base-10000 digits, without the zeros at either end, and the first digit's weight. The sign is ignored.
fn postgres_numeric(number: &Number) -> u32 {
    let lead = number.whole.len().next_multiple_of(4) - number.whole.len();
    let decimal: Vec<_> =
        std::iter::repeat_n(0, lead).chain(number.digits(number.fraction.len().next_multiple_of(4))).collect();
    let digits: Vec<_> =
        decimal.chunks(4).map(|four| four.iter().fold(0, |sum, digit| sum * 10 + u16::from(*digit))).collect();
    let is_set = |digit: &u16| *digit != 0;
    let Some((first, last)) = digits.iter().position(is_set).zip(digits.iter().rposition(is_set)) else {
        return u32::MAX;
    };
    let weight = number.whole.len().div_ceil(4) as i32 - 1 - first as i32;
    lookup3(&digits[first..=last].iter().flat_map(|digit| digit.to_le_bytes()).collect::<Vec<_>>()) ^ weight as u32
}

fn word(bytes: &[u8]) -> u32 {
    bytes.iter().take(4).rev().fold(0, |word, byte| word << 8 | u32::from(*byte))
}

fn lookup3(bytes: &[u8]) -> u32 {
    let mut state = [0x9e37_79b9_u32.wrapping_add(bytes.len() as u32).wrapping_add(3_923_095); 3];
    let absorb = |state: &mut [u32; 3], block: &[u8], last_shift: u32| {
        for (index, part) in block.chunks(4).enumerate() {
            state[index] = state[index].wrapping_add(word(part) << if index == 2 { last_shift } else { 0 });
        }
    };
    let (blocks, rest) = bytes.as_chunks::<12>();
    for block in blocks {
        absorb(&mut state, block, 0);
        for (step, turn) in [4, 6, 8, 16, 19, 4].into_iter().enumerate() {
            let [this, next, before] = [0, 1, 2].map(|offset| (step + offset) % 3);
            state[this] = state[this].wrapping_sub(state[before]) ^ state[before].rotate_left(turn);
            state[before] = state[before].wrapping_add(state[next]);
        }
    }
    // PostgreSQL leaves the lowest byte of the last word empty.
    absorb(&mut state, rest, 8);
    let [mut older, mut latest, mut oldest] = state;
    for turn in [14, 11, 25, 16, 4, 14, 24] {
        (oldest, older, latest) = (older, latest, (oldest ^ latest).wrapping_sub(latest.rotate_left(turn)));
    }
    latest
}

fn spark(column: Type, value: &str, seed: u32) -> u32 {
    match (column, Number::parse(value)) {
        (Type::Char(_), _) => murmur3(column.padded(value).as_bytes(), seed),
        (Type::Date, _) => murmur3(&days_since(UNIX, value).to_le_bytes(), seed),
        (Type::Timestamp, _) => murmur3(&micros_since(UNIX, value).to_le_bytes(), seed),
        (Type::Smallint | Type::Int, _) => murmur3(&(integer(value) as i32).to_le_bytes(), seed),
        (Type::Bigint, _) => murmur3(&integer(value).to_le_bytes(), seed),
        (Type::Numeric(size), Some(number)) => {
            let Digits { precision, scale } =
                size.unwrap_or(Digits { precision: 38, scale: number.fraction.len() as u32 });
            let magnitude =
                number.digits(scale as usize).fold(0i128, |sum, digit| sum.wrapping_mul(10).wrapping_add(digit.into()));
            let unscaled = if number.is_negative { magnitude.wrapping_neg() } else { magnitude };
            if precision <= LONG_DIGITS {
                return murmur3(&(unscaled as i64).to_le_bytes(), seed);
            }
            // Java's BigInteger: the fewest big-endian bytes that keep the sign.
            let spare_bits = unscaled.leading_zeros().max(unscaled.leading_ones()) - 1;
            murmur3(&unscaled.to_be_bytes()[spare_bits as usize / 8..], seed)
        }
        _ => murmur3(value.as_bytes(), seed),
    }
}

/// Each trailing byte is mixed in as a whole signed word, where standard Murmur3 packs them into one.
fn murmur3(bytes: &[u8], seed: u32) -> u32 {
    let (whole, rest) = bytes.as_chunks::<4>();
    let words = whole.iter().map(|four| u32::from_le_bytes(*four)).chain(rest.iter().map(|byte| *byte as i8 as u32));
    let mixed = words.fold(seed, |hash, word| {
        let word = word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
        (hash ^ word).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
    });
    let mix = |hash: u32, shift: u32| hash ^ hash >> shift;
    let hash = mix(mixed ^ bytes.len() as u32, 16).wrapping_mul(0x85eb_ca6b);
    mix(mix(hash, 13).wrapping_mul(0xc2b2_ae35), 16)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tables were printed by PostgreSQL 15.18 and Spark 4.3.0.
    fn check(hasher: Hasher, table: &str) {
        assert!(table.lines().count() > 20);
        for line in table.lines().skip(1) {
            let [name, literal, hash, _] = line.split(',').collect::<Vec<_>>()[..] else { panic!("{line}") };
            let types = KeyType::parse(if name == "char" { "char(40)" } else { name }).unwrap();
            let key =
                if literal == "NULL" { types.null().into() } else { types.coerce(literal.trim_matches('\'')).unwrap() };
            assert_eq!(hasher.key(&types, &key).to_string(), hash, "{line}");
        }
    }

    #[test]
    fn hashes_are_those_of_the_real_engines() {
        check(Hasher::Postgres { ignores_blanks: false }, include_str!("../../../../tests/data/postgres-hashes.csv"));
        check(Hasher::Spark, include_str!("../../../../tests/data/spark-hashes.csv"));
    }

    #[test]
    fn a_composite_key_rotates_and_xors() {
        let types = KeyType::parse("text, int").unwrap();
        let hash = Hasher::Postgres { ignores_blanks: false }.key(&types, &types.coerce("(a,42)").unwrap());
        assert_eq!(hash, 1_075_015_857_i32.rotate_left(1) ^ 1_509_752_520);
    }
}
