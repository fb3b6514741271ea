//! Makes a template's text fit for minijinja's parser. Lines keep their numbers.

use minijinja::machinery::{Token, WhitespaceConfig, tokenize};

use super::TemplateError;

pub(super) const WHITESPACE: WhitespaceConfig =
    WhitespaceConfig { keep_trailing_newline: false, lstrip_blocks: true, trim_blocks: true };

const MAX_BYTES: usize = 1 << 20;
/// minijinja recurses once for each operator of a chain, and for each `elif`, with no limit of its own.
const MAX_CHAIN: usize = 300;

pub(super) fn prepare(source: &str) -> Result<String, TemplateError> {
    if source.len() > MAX_BYTES {
        return Err(TemplateError { message: format!("it is longer than {MAX_BYTES} bytes"), line: None });
    }
    let (mut prepared, mut copied) = (String::with_capacity(source.len()), 0);
    let (mut begins_block, mut operators) = (false, 0);
    // The branches so far of each open `if`.
    let mut branches: Vec<usize> = Vec::new();
    for token in tokenize(source, false, Default::default(), WHITESPACE) {
        let (token, span) = token.map_err(TemplateError::of)?;
        match token {
            Token::Ident("if") if begins_block => branches.push(1),
            Token::Ident("elif") if begins_block => branches.last_mut().into_iter().for_each(|count| *count += 1),
            Token::Ident("endif") if begins_block => drop(branches.pop()),
            Token::BlockStart | Token::VariableStart => operators = 0,
            _ => operators += usize::from(is_operator(&token)),
        }
        if operators > MAX_CHAIN || branches.iter().sum::<usize>() > MAX_CHAIN {
            let message = format!("it has a chain of more than {MAX_CHAIN} operators or branches");
            return Err(TemplateError { message, line: Some(span.start_line.into()) });
        }
        let replacement = match token {
            // These only mark the assistant's tokens for training.
            Token::Ident("generation") if begins_block => Some("with"),
            Token::Ident("endgeneration") if begins_block => Some("endwith"),
            // A constant `'a' * 99999999` would be built while compiling, out of the meter's sight.
            Token::Mul => Some("* (1 if true) *"),
            _ => None,
        };
        if let Some(replacement) = replacement {
            prepared.extend([&source[copied..span.start_offset as usize], replacement]);
            copied = span.end_offset as usize;
        }
        begins_block = matches!(token, Token::BlockStart);
    }
    Ok(prepared + &source[copied..])
}

fn is_operator(token: &Token<'_>) -> bool {
    use Token::*;
    matches!(token, Plus | Minus | Mul | Div | FloorDiv | Pow | Mod | Dot | Tilde | Pipe | BracketOpen | ParenOpen)
        || matches!(token, Ident("and" | "or" | "not" | "if" | "is" | "in"))
}
