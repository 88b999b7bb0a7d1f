//! Names of tables and columns, by SQL's rules: dots separate the parts, and an unquoted part is case-insensitive.

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Identifier {
    /// The name as the catalog holds it.
    pub stored: String,
    /// The name as the user wrote it, if it was an unquoted word.
    pub word: Option<String>,
}

impl Identifier {
    /// Text that SQL would not read as one identifier, such as `order items`, is taken exactly.
    pub fn parse(text: &str) -> Self {
        match quoted(text) {
            Some((stored, "")) => Self { stored, word: None },
            _ if is_word(text) => Self { stored: text.to_ascii_lowercase(), word: Some(text.into()) },
            _ => Self { stored: text.into(), word: None },
        }
    }

    /// Writes a catalog name so that `parse` reads it back, with quotes if it needs them.
    pub fn write(stored: &str) -> String {
        let is_bare = is_word(stored) && !stored.contains(|c: char| c.is_ascii_uppercase());
        if is_bare { stored.into() } else { format!("\"{}\"", stored.replace('"', "\"\"")) }
    }
}

/// The parts of `catalog.schema.table`, `schema.table` or `table`. There is at least one.
pub(super) fn parts(name: &str) -> Vec<Identifier> {
    let (mut parts, mut rest) = (Vec::new(), name);
    loop {
        let closed = quoted(rest).filter(|(_, after)| after.is_empty() || after.starts_with('.'));
        let end = closed.as_ref().map_or(rest.find('.').unwrap_or(rest.len()), |(_, after)| rest.len() - after.len());
        let (part, is_last) = (&rest[..end], end == rest.len());
        if part.is_empty() || (!is_last && closed.is_none() && part.contains(char::is_whitespace)) {
            return vec![Identifier { stored: name.into(), word: None }];
        }
        parts.push(Identifier::parse(part));
        if is_last {
            return parts;
        }
        rest = &rest[end + 1..];
    }
}

/// Whether two names can mean the same table or column. One may leave out the schema that the other has.
pub(super) fn is_same(first: &str, second: &str) -> bool {
    parts(first).into_iter().rev().zip(parts(second).into_iter().rev()).all(|(a, b)| a.stored == b.stored)
}

fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '$')
}

/// If the text starts with a name in double quotes or backticks, gives that name and the text after it.
fn quoted(text: &str) -> Option<(String, &str)> {
    let quote = text.chars().next().filter(|c| matches!(c, '"' | '`'))?;
    let (mut inner, mut rest) = (String::new(), &text[1..]);
    loop {
        let (piece, after) = rest.split_once(quote)?;
        inner.push_str(piece);
        match after.strip_prefix(quote) {
            Some(after) => rest = after,
            None => return (!inner.is_empty()).then_some((inner, after)),
        }
        inner.push(quote);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_quotes_keep_a_names_case_and_its_dots() {
        let cases: [(&str, &[&str]); 7] = [
            ("DW.SALES", &["dw", "sales"]),
            ("my-lake.db.T1", &["my-lake", "db", "t1"]),
            (r#"Dw."Sales.""EU""""#, &["dw", r#"Sales."EU""#]),
            ("`a b`.c", &["a b", "c"]),
            ("Sales 2.0", &["Sales 2.0"]),
            ("a..b", &["a..b"]),
            ("\"Open", &["\"Open"]),
        ];
        for (name, expected) in cases {
            let stored: Vec<_> = parts(name).into_iter().map(|part| part.stored).collect();
            assert_eq!(stored, expected);
            assert!(stored.iter().all(|part| parts(&Identifier::write(part))[0].stored == *part));
        }
    }
}
