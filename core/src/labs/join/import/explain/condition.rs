//! Finds the equalities in a condition, as the engine prints it: with brackets around every operation.

use std::ops::Range;

use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::Token;

use crate::labs::join::import::ddl::dialect::{self, dotted};

/// A column, perhaps within casts or another expression.
#[derive(Clone, Default)]
pub(super) struct Column {
    /// The table's name or alias. A scan's own filter may leave it out.
    pub qualifier: Option<String>,
    pub name: String,
    /// The outermost cast.
    pub cast: Option<String>,
    pub is_trimmed: bool,
    pub is_computed: bool,
}

#[derive(Clone)]
pub(super) struct Constant {
    /// `None` is NULL.
    pub value: Option<String>,
    pub cast: Option<String>,
}

pub(super) enum Equality {
    Columns([Column; 2]),
    Constant(Column, Constant),
}

enum Operand {
    Column(Column),
    Constant(Constant),
}

pub(super) struct Condition {
    tokens: Vec<Token>,
    /// For an opening bracket the index of its partner, and for any other token its own. Skipping by it keeps the
    /// work linear however deep the brackets go.
    ends: Vec<usize>,
}

impl Condition {
    /// Text that is not SQL gives a condition with no equalities.
    pub fn new(text: &str) -> Self {
        let tokens = dialect::tokens(text).unwrap_or_default();
        let (mut ends, mut open): (Vec<_>, Vec<_>) = ((0..tokens.len()).collect(), Vec::new());
        for (at, token) in tokens.iter().enumerate() {
            match token {
                Token::LParen => open.push(at),
                Token::RParen => ends[open.pop().unwrap_or(at)] = at,
                _ => {}
            }
        }
        Self { tokens, ends }
    }

    /// The equalities that must all hold.
    pub fn equalities(&self) -> Vec<Equality> {
        self.equalities_in(0..self.tokens.len())
    }

    /// The equalities of each branch of an OR.
    pub fn alternatives(&self) -> Vec<Vec<Equality>> {
        self.split(0..self.tokens.len(), Keyword::OR).into_iter().map(|range| self.equalities_in(range)).collect()
    }

    fn equalities_in(&self, range: Range<usize>) -> Vec<Equality> {
        self.split(range, Keyword::AND).into_iter().filter_map(|range| self.equality(range)).collect()
    }

    /// The indices of the tokens that are in no brackets, and of each opening bracket.
    fn outermost(&self, range: &Range<usize>) -> impl Iterator<Item = usize> {
        let end = range.end;
        std::iter::successors(Some(range.start), |at| Some(self.ends.get(*at)? + 1)).take_while(move |at| *at < end)
    }

    fn unwrapped(&self, mut range: Range<usize>) -> Range<usize> {
        while range.len() > 1 && self.ends[range.start] == range.end - 1 {
            range = range.start + 1..range.end - 1;
        }
        range
    }

    fn is(&self, at: usize, keyword: Keyword) -> bool {
        matches!(self.tokens.get(at), Some(Token::Word(word)) if word.keyword == keyword)
    }

    fn split(&self, range: Range<usize>, keyword: Keyword) -> Vec<Range<usize>> {
        let (mut pending, mut terms) = (vec![range], Vec::new());
        while let Some(range) = pending.pop() {
            let Range { start, mut end } = self.unwrapped(range);
            let cuts: Vec<_> = self.outermost(&(start..end)).filter(|at| self.is(*at, keyword)).collect();
            for cut in cuts.iter().rev() {
                pending.push(cut + 1..end);
                end = *cut;
            }
            if cuts.is_empty() { &mut terms } else { &mut pending }.push(start..end);
        }
        terms
    }

    fn equality(&self, range: Range<usize>) -> Option<Equality> {
        let Range { start, end } = range;
        if range.len() > 2 && self.is(end - 2, Keyword::IS) && self.is(end - 1, Keyword::NULL) {
            let Operand::Column(column) = self.operand(start..end - 2)? else { return None };
            return Some(Equality::Constant(column, Constant { value: None, cast: None }));
        }
        let at = self.outermost(&range).find(|at| self.tokens[*at] == Token::Eq)?;
        if self.is(at + 1, Keyword::ANY) || self.is(at + 1, Keyword::ALL) {
            return None;
        }
        match (self.operand(start..at)?, self.operand(at + 1..end)?) {
            (Operand::Column(left), Operand::Column(right)) => Some(Equality::Columns([left, right])),
            (Operand::Column(column), Operand::Constant(constant))
            | (Operand::Constant(constant), Operand::Column(column)) => Some(Equality::Constant(column, constant)),
            (Operand::Constant(_), Operand::Constant(_)) => None,
        }
    }

    fn operand(&self, mut range: Range<usize>) -> Option<Operand> {
        let (mut cast, mut is_trimmed) = (None, false);
        loop {
            range = self.unwrapped(range);
            if let Some(at) = self.cast_at(&range) {
                cast.get_or_insert_with(|| self.tokens[at + 1].to_string());
                range.end = at;
            } else if let Some(argument) = self.trimmed(&range) {
                (range, is_trimmed) = (argument, true);
            } else {
                break;
            }
        }
        let tokens = &self.tokens[range];
        let value = match tokens {
            [Token::SingleQuotedString(text) | Token::EscapedStringLiteral(text) | Token::Number(text, _)] => {
                Some(text.clone())
            }
            [Token::Minus, Token::Number(digits, _)] => Some(format!("-{digits}")),
            [Token::Word(word)] if word.keyword == Keyword::NULL => None,
            _ => return first_column(tokens).map(|column| Operand::Column(Column { cast, is_trimmed, ..column })),
        };
        Some(Operand::Constant(Constant { value, cast }))
    }

    /// The `::` of a cast that applies to the whole range.
    fn cast_at(&self, range: &Range<usize>) -> Option<usize> {
        let mut outermost = self.outermost(range).skip_while(|at| self.tokens[*at] != Token::DoubleColon);
        let at = outermost.next().filter(|at| at + 1 < range.end)?;
        let is_in_type = |token: &Token| matches!(token, Token::Word(_) | Token::LParen | Token::DoubleColon);
        outermost.all(|at| is_in_type(&self.tokens[at])).then_some(at)
    }

    /// The argument of a `btrim` that takes off only blanks.
    fn trimmed(&self, range: &Range<usize>) -> Option<Range<usize>> {
        let [Token::Word(function), Token::LParen, _, ..] = &self.tokens[range.clone()] else { return None };
        let is_whole = function.value == "btrim" && self.ends[range.start + 1] == range.end - 1;
        let argument = range.start + 2..range.end - 1;
        (is_whole && self.outermost(&argument).all(|at| self.tokens[at] != Token::Comma)).then_some(argument)
    }
}

/// The engine prints key words in capitals, and quotes any name that has one.
fn first_column(tokens: &[Token]) -> Option<Column> {
    let (mut at, mut is_type) = (0, false);
    while at < tokens.len() {
        let (parts, rest) = dotted(&tokens[at..]);
        let is_key_word = matches!(&tokens[at], Token::Word(word)
            if word.quote_style.is_none() && word.value.starts_with(|c: char| c.is_ascii_uppercase()));
        if let [qualifiers @ .., name] = &parts[..]
            && (!qualifiers.is_empty() || !(is_type || is_key_word))
            && rest.first() != Some(&Token::LParen)
        {
            let (qualifier, is_computed) = (qualifiers.last().cloned(), at > 0 || !rest.is_empty());
            return Some(Column { qualifier, name: name.clone(), is_computed, ..Column::default() });
        }
        is_type = tokens[at] == Token::DoubleColon || (is_type && !parts.is_empty());
        at = (tokens.len() - rest.len()).max(at + 1);
    }
    None
}
