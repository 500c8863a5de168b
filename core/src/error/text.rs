//! Short text that errors carry without allocating.

use core::fmt;

const ELLIPSIS: &str = "...";

/// At most `N` bytes of a name or a message. Longer text is cut, and ends in `...`.
///
/// Without the `messages` feature it is always empty.
#[derive(Clone, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Text<const N: usize>(Characters<N>);

#[cfg(feature = "messages")]
type Characters<const N: usize> = heapless::String<N, u8>;
#[cfg(not(feature = "messages"))]
type Characters<const N: usize> = heapless::String<0, u8>;

impl<const N: usize> Text<N> {
    /// Copies as much of `text` as fits.
    pub fn new(text: impl AsRef<[u8]>) -> Self {
        let mut copy = Self::default();
        append(&mut copy.0, text.as_ref().iter().copied());
        copy
    }

    /// Joins `items` with commas.
    pub fn list<'t>(items: impl IntoIterator<Item = &'t str>) -> Self {
        let mut list = Self::default();
        let parts = items.into_iter().flat_map(|item| [", ", item]).skip(1);
        append(&mut list.0, parts.flat_map(str::bytes));
        list
    }

    pub(crate) fn from_bytes(bytes: impl Iterator<Item = u8>) -> Self {
        let mut copy = Self::default();
        append(&mut copy.0, bytes);
        copy
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Text comes from untrusted modules and ends up on terminals, so only printable ASCII is kept.
fn append(text: &mut heapless::string::StringView<u8>, bytes: impl Iterator<Item = u8>) {
    if !cfg!(feature = "messages") {
        return;
    }
    for byte in bytes {
        let shown = if byte == b' ' || byte.is_ascii_graphic() { byte.into() } else { '?' };
        if text.push(shown).is_err() {
            text.truncate(text.len().saturating_sub(ELLIPSIS.len()));
            text.push_str(ELLIPSIS).ok();
            return;
        }
    }
}

impl<const N: usize> core::ops::Deref for Text<N> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<const N: usize> PartialEq<&str> for Text<N> {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl<const N: usize> fmt::Display for Text<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl<const N: usize> fmt::Debug for Text<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}
