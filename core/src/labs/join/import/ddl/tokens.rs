//! Steps through a statement's tokens without recursion.

use sqlparser::tokenizer::Token;

use super::dialect::written;

/// The tokens after `words`, if they start with those key words.
pub(super) fn after<'a>(tokens: &'a [Token], words: &str) -> Option<&'a [Token]> {
    words.split(' ').try_fold(tokens, |tokens, expected| match tokens {
        [Token::Word(word), rest @ ..] if word.quote_style.is_none() => {
            word.value.eq_ignore_ascii_case(expected).then_some(rest)
        }
        _ => None,
    })
}

pub(super) fn after_any<'a>(tokens: &'a [Token], choices: &[&str]) -> Option<&'a [Token]> {
    choices.iter().find_map(|words| after(tokens, words))
}

/// Passes any of these optional words, in any order.
pub(super) fn skip<'a>(mut tokens: &'a [Token], choices: &[&str]) -> &'a [Token] {
    while let Some(rest) = after_any(tokens, choices) {
        tokens = rest;
    }
    tokens
}

/// The tokens from each one that is in no brackets. Spark's `MAP<STRING, INT>` has brackets too.
pub(super) fn outermost(tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    let (mut round, mut angle) = (0_usize, 0_usize);
    (0..tokens.len()).filter_map(move |at| {
        let is_outermost = round + angle == 0;
        match tokens[at] {
            Token::LParen | Token::LBracket => round += 1,
            Token::RParen | Token::RBracket => round = round.saturating_sub(1),
            Token::Lt
                if round == 0 && at > 0 && after_any(&tokens[at - 1..], &["ARRAY", "MAP", "STRUCT"]).is_some() =>
            {
                angle += 1;
            }
            Token::Gt if round == 0 => angle = angle.saturating_sub(1),
            Token::ShiftRight if round == 0 => angle = angle.saturating_sub(2),
            _ => {}
        }
        is_outermost.then(|| &tokens[at..])
    })
}

/// The tokens after the first `words` that are in no brackets.
pub(super) fn find<'a>(tokens: &'a [Token], words: &str) -> Option<&'a [Token]> {
    outermost(tokens).find_map(|rest| after(rest, words))
}

/// Splits at the commas that are in no brackets.
pub(super) fn items(tokens: &[Token]) -> Vec<&[Token]> {
    let commas = outermost(tokens).filter(|rest| rest[0] == Token::Comma).map(|rest| tokens.len() - rest.len());
    let mut start = 0;
    commas.chain([tokens.len()]).map(|end| &tokens[std::mem::replace(&mut start, end + 1)..end]).collect()
}

/// A list in round brackets.
pub(super) struct List<'a> {
    pub items: Vec<&'a [Token]>,
    /// The tokens after it.
    pub rest: &'a [Token],
}

impl<'a> List<'a> {
    /// `None` if the tokens start with no bracket, or if it is not closed.
    pub fn read(tokens: &'a [Token]) -> Option<Self> {
        let (inside, mut depth) = (tokens.strip_prefix(&[Token::LParen])?, 1_isize);
        let end = inside.iter().position(|token| {
            depth += isize::from(*token == Token::LParen) - isize::from(*token == Token::RParen);
            depth == 0
        })?;
        Some(Self { items: items(&inside[..end]), rest: &inside[end + 1..] })
    }

    /// `None` if an item is an expression. A column's order and options, such as DESC, are passed over.
    pub fn columns(&self) -> Option<Vec<String>> {
        let column = |item: &&[Token]| match item {
            [Token::Word(word), options @ ..] if options.iter().all(|token| matches!(token, Token::Word(_))) => {
                Some(written(&word.value, word.quote_style))
            }
            _ => None,
        };
        self.items.iter().map(column).collect()
    }
}
