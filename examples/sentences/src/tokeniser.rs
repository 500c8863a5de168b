//! BERT's uncased WordPiece tokeniser. The `tokenizers` crate does the same with many more options.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

/// The rows of the model's table of words.
const VOCABULARY_SIZE: usize = 30_522;
/// The model was tuned on no more, and has positions for only 512.
const MOST_TOKENS: usize = 256;
const LONGEST_WORD: usize = 100;

pub struct Tokeniser<'v> {
    pieces: HashMap<&'v str, i64>,
    start: i64,
    end: i64,
    unknown: i64,
}

impl<'v> Tokeniser<'v> {
    /// `vocabulary` has one piece on each line.
    pub fn new(vocabulary: &'v str) -> Option<Self> {
        let pieces = HashMap::from_iter(vocabulary.lines().take(VOCABULARY_SIZE).zip(0..));
        let [start, end, unknown] = ["[CLS]", "[SEP]", "[UNK]"].map(|it| pieces.get(it).copied());
        Some(Self { pieces, start: start?, end: end?, unknown: unknown? })
    }

    /// The model's input for `text`, whose end is dropped if it is too long.
    pub fn tokens(&self, text: &str) -> Vec<i64> {
        let text = normalise(text);
        let words = text.split_whitespace();
        let pieces = words.flat_map(|word| self.split(word).unwrap_or(vec![self.unknown]));
        [self.start].into_iter().chain(pieces.take(MOST_TOKENS - 2)).chain([self.end]).collect()
    }

    /// Takes the longest known piece from the start of `word`, again and again.
    fn split(&self, mut word: &str) -> Option<Vec<i64>> {
        if word.chars().count() > LONGEST_WORD {
            return None;
        }
        let mut tokens = Vec::new();
        while !word.is_empty() {
            let mark = if tokens.is_empty() { "" } else { "##" };
            let (token, rest) = (1..=word.len()).rev().find_map(|length| {
                let (piece, rest) = word.split_at_checked(length)?;
                Some((*self.pieces.get(&*format!("{mark}{piece}"))?, rest))
            })?;
            tokens.push(token);
            word = rest;
        }
        Some(tokens)
    }
}

/// Lower case with no accents, and with spaces around punctuation and ideographs.
fn normalise(text: &str) -> String {
    let mut normal = String::new();
    for letter in text.nfd().flat_map(char::to_lowercase) {
        let group = letter.general_category_group();
        let is_dropped = letter == char::REPLACEMENT_CHARACTER
            || letter.general_category() == GeneralCategory::NonspacingMark
            || group == GeneralCategoryGroup::Other && !matches!(letter, '\t' | '\n' | '\r');
        let stands_alone = letter.is_ascii_punctuation()
            || group == GeneralCategoryGroup::Punctuation
            || matches!(letter.into(), 0x3400..=0x4DBF | 0x4E00..=0x9FFF | 0x20000..=0x2FA1Fu32);
        if stands_alone {
            normal.extend([' ', letter, ' ']);
        } else if !is_dropped {
            normal.push(letter);
        }
    }
    normal
}

#[cfg(test)]
mod tests {
    use super::*;

    const VOCABULARY: &str = "[UNK]\r\n[CLS]\r\n[SEP]\r\ncafe\r\nca\r\n##s\r\n,\r\n猫";

    #[test]
    fn words_split_into_their_longest_pieces() {
        let tokens = Tokeniser::new(VOCABULARY).unwrap().tokens("CAFÉS,\tcas猫 cat");
        assert_eq!(tokens, [1, 3, 5, 6, 4, 5, 7, 0, 2]);
    }

    #[test]
    fn long_text_is_cut_to_what_the_model_takes() {
        let tokens = Tokeniser::new(VOCABULARY).unwrap().tokens(&"cafe ".repeat(1000));
        assert_eq!((tokens.len(), tokens.last()), (256, Some(&2)));
    }
}
