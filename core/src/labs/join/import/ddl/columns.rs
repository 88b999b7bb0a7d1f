//! Reads one item of a table's list: a column or a constraint.

use sqlparser::tokenizer::Token;

use super::dialect::written;
use super::tokens::{List, after, after_any, find, outermost, skip};
use crate::labs::join::key::KeyType;
use crate::labs::join::observed::ColumnDefinition;

pub(super) struct UniqueKey {
    pub columns: Vec<String>,
    pub is_primary: bool,
}

#[derive(Default)]
pub(super) struct Item {
    pub column: Option<ColumnDefinition>,
    pub key: Option<UniqueKey>,
}

/// `None` if the tokens are neither. A key that is NOT ENFORCED counts, as the planner also believes it.
pub(super) fn read(tokens: &[Token]) -> Option<Item> {
    let named = after(tokens, "CONSTRAINT");
    let constraint = named.and_then(|rest| rest.get(1..)).unwrap_or(tokens);
    if let Some(rest) = after_any(constraint, &["PRIMARY KEY", "UNIQUE"]) {
        let columns =
            outermost(rest).find(|rest| rest[0] == Token::LParen).and_then(|rest| List::read(rest)?.columns());
        let is_primary = after(constraint, "PRIMARY").is_some();
        return Some(Item { column: None, key: columns.map(|columns| UniqueKey { columns, is_primary }) });
    }
    let others = ["CHECK", "FOREIGN KEY", "PARTIAL CLUSTER KEY", "EXCLUDE USING", "SUPPLEMENTAL LOG"];
    if named.is_some() || after_any(tokens, &others).is_some() {
        return Some(Item::default());
    }
    let [Token::Word(name), rest @ ..] = tokens else { return None };
    let Some(Token::Word(_)) = rest.first() else { return None };
    let (name, is_primary) = (written(&name.value, name.quote_style), find(rest, "PRIMARY KEY").is_some());
    let is_unique = is_primary || find(rest, "UNIQUE").is_some();
    Some(Item {
        key: is_unique.then(|| UniqueKey { columns: vec![name.clone()], is_primary }),
        column: Some(ColumnDefinition {
            name,
            key_type: key_type(rest),
            is_not_null: find(rest, "NOT NULL").is_some(),
        }),
    })
}

fn key_type(tokens: &[Token]) -> Option<String> {
    let tokens = after(tokens, "pg_catalog").and_then(|rest| rest.get(1..)).unwrap_or(tokens);
    let [Token::Word(word), rest @ ..] = skip(tokens, &["NATIONAL"]) else { return None };
    let varying = after(rest, "VARYING");
    let list = List::read(varying.unwrap_or(rest));
    let rest = list.as_ref().map_or(varying.unwrap_or(rest), |list| list.rest);
    if rest.first() == Some(&Token::LBracket) || after(rest, "ARRAY").is_some() {
        return None;
    }
    // Oracle writes `VARCHAR2(20 CHAR)` and `NUMBER(*,0)`.
    let size = |item: &&[Token]| match item.first()? {
        Token::Number(digits, _) => Some(digits.clone()),
        Token::Mul => Some("38".into()),
        _ => None,
    };
    let sizes = match list {
        Some(list) => format!("({})", list.items.iter().map(size).collect::<Option<Vec<_>>>()?.join(",")),
        None => String::new(),
    };
    let spelling = match &*word.value.to_ascii_lowercase() {
        _ if varying.is_some() => format!("varchar{sizes}"),
        "nchar" => format!("char{sizes}"),
        "number" | "dec" => format!("numeric{sizes}"),
        "clob" => "text".into(),
        // Both engines hash a one-byte integer as they do a longer one.
        "tinyint" | "int1" | "byte" | "smallint" | "smallserial" | "serial2" => "smallint".into(),
        "int" | "integer" | "binary_integer" | "serial" | "serial4" => "int".into(),
        "bigint" | "bigserial" | "serial8" => "bigint".into(),
        "timestamptz" | "timestamp_ltz" | "smalldatetime" | "datetime" => "timestamp".into(),
        name => format!("{name}{sizes}"),
    };
    Some(KeyType::parse(&spelling).ok()?.0.first()?.to_string())
}
