//! The code, links and headings of the project's Markdown pages.

use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

pub struct Page {
    pub path: PathBuf,
    /// The language and the text of each fenced block.
    blocks: Vec<(String, String)>,
    pub links: Vec<String>,
    /// What follows `#` in a link to each heading.
    pub anchors: Vec<String>,
}

impl Page {
    pub fn read(path: &Path) -> Result<Self> {
        let (mut blocks, mut links, mut anchors) = (Vec::new(), Vec::new(), Vec::new());
        let (mut language, mut text) = (String::new(), String::new());
        for event in Parser::new_ext(&fs::read_to_string(path)?, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name))) => {
                    (language, text) = (name.into_string(), String::new());
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    links.push(dest_url.into_string());
                }
                Event::Text(part) | Event::Code(part) => text += &part,
                Event::End(TagEnd::CodeBlock) => {
                    blocks.push((std::mem::take(&mut language), std::mem::take(&mut text)));
                }
                Event::End(TagEnd::Heading(_)) => anchors.push(anchor(&text)),
                _ => {}
            }
        }
        Ok(Self { path: path.into(), blocks, links, anchors })
    }

    pub fn code(&self, language: &str) -> impl Iterator<Item = &str> {
        self.blocks.iter().filter(move |block| block.0 == language).map(|block| block.1.as_str())
    }
}

fn anchor(heading: &str) -> String {
    let is_kept = |letter: char| letter.is_alphanumeric() || " -_".contains(letter);
    heading.to_lowercase().replace(|letter| !is_kept(letter), "").replace(' ', "-")
}
