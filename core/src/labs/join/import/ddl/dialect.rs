//! The words of GaussDB's and Spark's SQL.

use sqlparser::dialect::Dialect;
use sqlparser::tokenizer::{Token, Tokenizer};

use crate::labs::join::name::Identifier;

/// None of the crate's dialects has both engines' quotes, and each would link the parser of every statement.
#[derive(Debug)]
pub(super) struct Warehouse {
    /// In Spark's strings a backslash escapes the next character.
    pub has_escapes: bool,
}

impl Dialect for Warehouse {
    fn is_identifier_start(&self, c: char) -> bool {
        c.is_alphabetic() || c == '_' || !(c.is_ascii() || c.is_whitespace())
    }

    fn is_identifier_part(&self, c: char) -> bool {
        self.is_identifier_start(c) || c.is_ascii_digit() || c == '$' || c == '#'
    }

    fn supports_string_literal_backslash_escape(&self) -> bool {
        self.has_escapes
    }

    fn supports_string_escape_constant(&self) -> bool {
        true
    }
}

impl Warehouse {
    pub fn of(text: &str) -> Self {
        let is_spark =
            ["`", "\nUSING ", "\\nUSING ", " STRING", "TBLPROPERTIES"].iter().any(|mark| text.contains(mark));
        Self { has_escapes: is_spark && !text.contains("DISTRIBUTE BY") && !text.contains("distribute by") }
    }

    /// The tokens of a statement's start, which is enough to name it even if the rest is broken.
    pub fn leading_tokens(&self, text: &str) -> Vec<Token> {
        let mut tokens = Vec::new();
        // An error leaves the tokens before it in the buffer.
        let _ =
            Tokenizer::new(self, &text[..text.floor_char_boundary(1000)]).tokenize_with_location_into_buf(&mut tokens);
        tokens.into_iter().map(|it| it.token).filter(|token| !matches!(token, Token::Whitespace(_))).collect()
    }

    /// The tokens without blanks and comments, or `None` if a quote or a comment is not closed.
    pub fn tokens(&self, text: &str) -> Option<Vec<Token>> {
        let mut tokens = Tokenizer::new(self, text).tokenize().ok()?;
        tokens.retain(|token| !matches!(token, Token::Whitespace(_)));
        Some(tokens)
    }
}

/// The tokens of a piece of GaussDB's SQL.
pub(in crate::labs::join::import) fn tokens(text: &str) -> Option<Vec<Token>> {
    Warehouse { has_escapes: false }.tokens(text)
}

/// One spelling for each name, so that a plan's names equal the DDL's. Only double quotes keep a name's case: Spark's
/// backticks do not.
pub(in crate::labs::join::import) fn written(name: &str, quote: Option<char>) -> String {
    Identifier::write(&if quote == Some('"') { name.into() } else { name.to_ascii_lowercase() })
}

/// The parts of the name that the tokens start with, and the tokens after it.
pub(in crate::labs::join::import) fn dotted(mut tokens: &[Token]) -> (Vec<String>, &[Token]) {
    let mut parts = Vec::new();
    while let [Token::Word(word), rest @ ..] = tokens {
        parts.push(written(&word.value, word.quote_style));
        match rest {
            [Token::Period, rest @ ..] => tokens = rest,
            _ => return (parts, rest),
        }
    }
    (parts, tokens)
}
