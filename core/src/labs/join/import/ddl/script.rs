//! Finds the statements in a dump or a paste. Other text, such as a plan or COPY's rows, need not be SQL at all.

use std::borrow::Cow;

use super::dialect::Warehouse;

pub(super) struct Statement {
    /// The number of its first line.
    pub line: usize,
    /// Without its comments and its semicolon.
    pub text: String,
    /// Otherwise the text ended within a quote or a comment.
    pub is_closed: bool,
}

/// The starts of the statements that are read, and of those whose strings or rows could look like one.
const STARTS: [&str; 8] =
    ["create ", "alter table", "set search_path", "set current_schema", "copy ", "insert into", "comment on", "do $"];

struct Scanner {
    has_escapes: bool,
    statements: Vec<Statement>,
    current: Option<Statement>,
    /// What ends the quote or the comment that is open.
    closer: Option<String>,
    is_in_escaped_string: bool,
}

pub(super) fn statements(text: &str, dialect: &Warehouse) -> Vec<Statement> {
    let lines = lines(text);
    let (has_escapes, statements) = (dialect.has_escapes, Vec::new());
    let mut scanner = Scanner { has_escapes, statements, current: None, closer: None, is_in_escaped_string: false };
    let last = |end: &str| lines.iter().rposition(|(_, line)| line == end);
    let (last_slash, last_copy_end) = (last("/"), last("\\."));
    let mut skip_to = None;
    for (at, (number, line)) in lines.iter().enumerate() {
        if let Some(end) = skip_to {
            skip_to = skip_to.filter(|_| line != end);
            continue;
        }
        let before = scanner.statements.len();
        scanner.read(line, *number);
        let Some(ended) = scanner.statements[before..].last().filter(|_| scanner.current.is_none()) else { continue };
        let start: Vec<_> = ended.text.split_whitespace().take(4).map(str::to_ascii_lowercase).collect();
        let is_routine = start.iter().any(|word| ["function", "procedure", "package"].contains(&word.as_str()));
        // A routine in Oracle's style has no quotes around its body, and ends with a slash.
        let has_bare_body = || {
            let words = || ended.text.split_whitespace().map(str::to_ascii_lowercase);
            !ended.text.contains('$') && !words().any(|word| word == "language")
        };
        if start.first().is_some_and(|word| word == "copy") && last_copy_end > Some(at) {
            skip_to = ended.text.to_ascii_lowercase().contains("stdin").then_some("\\.");
        } else if is_routine && start[0] == "create" && start[1] != "table" && last_slash > Some(at) {
            skip_to = has_bare_body().then_some("/");
        }
    }
    if let Some(statement) = &mut scanner.current {
        statement.is_closed = scanner.closer.is_none();
    }
    scanner.end();
    scanner.statements
}

impl Scanner {
    fn end(&mut self) {
        self.statements.extend(self.current.take());
    }

    fn read(&mut self, line: &str, number: usize) {
        // Spark prints no semicolon.
        let is_other = ["explain ", "query plan", "+--", "(1 row", "(1 行"].iter().any(|start| starts(line, start));
        if self.closer.is_none() && (is_other || is_start(line)) {
            self.end();
        }
        let mut rest = line;
        while !rest.is_empty() {
            if self.closer.is_none() && self.current.is_none() {
                rest = rest.trim_start();
                if is_start(rest) {
                    self.current = Some(Statement { line: number, text: String::new(), is_closed: true });
                } else if !rest.starts_with("/*") {
                    // Another statement may follow one that is of no interest, such as DROP TABLE.
                    let Some((_, after)) = rest.split_once(';').filter(|(text, _)| !text.contains("--")) else {
                        return;
                    };
                    rest = after;
                    continue;
                }
            }
            let was_in_comment = self.closer.as_deref() == Some("*/");
            let is_plain = self.closer.is_none();
            if is_plain && rest.starts_with("--") {
                break;
            } else if is_plain && rest.starts_with(';') {
                self.end();
                rest = &rest[1..];
                continue;
            }
            let (piece, after) = rest.split_at(self.advance(rest));
            let is_comment = was_in_comment || self.closer.as_deref() == Some("*/");
            if let Some(statement) = &mut self.current {
                statement.text.push_str(if is_comment { " " } else { piece });
            }
            rest = after;
        }
        if let Some(statement) = &mut self.current {
            statement.text.push('\n');
        }
    }

    /// Opens or closes a quote if the text starts with one, and gives the number of bytes to move on by.
    fn advance(&mut self, text: &str) -> usize {
        let length = |count: usize| text.chars().take(count).map(char::len_utf8).sum();
        if let Some(closer) = self.closer.take_if(|closer| text.starts_with(&**closer)) {
            self.is_in_escaped_string = false;
            return closer.len();
        } else if self.closer.is_some() {
            return length(if self.is_in_escaped_string && text.starts_with('\\') { 2 } else { 1 });
        }
        let word = |text: &str| text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
        let (opener, closer) = match text.as_bytes() {
            [b'/', b'*', ..] => (2, "*/"),
            [b'E' | b'e', b'\'', ..] => (2, "'"),
            [b'\'' | b'"' | b'`', ..] => (1, &text[..1]),
            [b'$', ..] if text[1 + word(&text[1..])..].starts_with('$') => {
                let tag = &text[..word(&text[1..]) + 2];
                (tag.len(), tag)
            }
            // A name is passed whole, since it may end in E or hold a dollar sign.
            _ if word(text) > 0 => {
                return text.find(|c: char| !c.is_alphanumeric() && !"_$".contains(c)).unwrap_or(text.len());
            }
            _ => return length(1),
        };
        self.is_in_escaped_string = closer == "'" && (self.has_escapes || opener == 2);
        self.closer = Some(closer.into());
        opener
    }
}

fn is_start(text: &str) -> bool {
    STARTS.iter().any(|start| starts(text, start))
}

/// Whatever the case. A blank in `start` stands for any run of them, or for the end of the line.
fn starts(mut text: &str, start: &str) -> bool {
    start.split_inclusive(' ').all(|word| {
        let Some((head, rest)) = text.trim_start().split_at_checked(word.trim_end().len()) else { return false };
        text = rest;
        head.eq_ignore_ascii_case(word.trim_end())
            && !(word.ends_with(' ') && rest.starts_with(|c: char| !c.is_whitespace()))
    })
}

/// The lines with their numbers, without the prompts, borders and quotes of a console.
fn lines(text: &str) -> Vec<(usize, Cow<'_, str>)> {
    let (mut lines, mut is_in_cell) = (Vec::new(), false);
    let text = text.trim_start_matches('\u{feff}');
    for (at, line) in text.split(if text.contains('\n') { '\n' } else { '\r' }).enumerate() {
        let mut line = line.trim();
        let (before, after) = line.split_once('|').unwrap_or((line, "|"));
        let is_boxed = ["", "pg_get_tabledef", "createtab_stmt"].contains(&before.trim()) && !after.starts_with('|');
        line = if is_boxed { after } else { line };
        line = line.strip_suffix(['+', '|']).filter(|_| !line.ends_with("||")).unwrap_or(line).trim();
        let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
        let is_prompt = first.strip_suffix(['#', '>']).and_then(|it| it.strip_suffix(['=', '-', '(', '$', '\'']));
        if is_prompt.is_some_and(|name| name.starts_with(char::is_alphabetic) && !name.contains(['\'', '(', '<'])) {
            line = rest.trim_start();
        }
        if let Some(cell) = line.strip_prefix('"').filter(|cell| !is_in_cell && is_start(cell)) {
            // A line with a second cell is a row of some table, and not a statement.
            let odd_piece = cell.split("\"\"").find_map(|piece| piece.split_once('"'));
            if odd_piece.is_none_or(|(_, after)| after.is_empty()) {
                (line, is_in_cell) = (cell, true);
            }
        }
        if is_in_cell {
            is_in_cell = (line.len() - line.trim_end_matches('"').len()) % 2 == 0;
            lines.push((at + 1, line[..line.len() - usize::from(!is_in_cell)].replace("\"\"", "\"").into()));
        } else if is_boxed && is_start(line) {
            // Spark's `show` writes a cell's line ends as escapes.
            lines.extend(line.split("\\n").map(|line| (at + 1, line.into())));
        } else {
            lines.push((at + 1, line.into()));
        }
    }
    lines
}
