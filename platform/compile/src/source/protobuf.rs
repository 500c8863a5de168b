//! Protocol Buffers' wire format, with no schema, so that an edit keeps every other field as it is.

use std::borrow::Cow;

const VARINT: u64 = 0;
const LENGTH_PREFIXED: u64 = 2;

#[derive(Default)]
pub struct Message<'b>(pub Vec<Field<'b>>);

pub struct Field<'b> {
    key: u64,
    pub payload: Cow<'b, [u8]>,
}

impl<'b> Message<'b> {
    pub fn parse(mut bytes: &'b [u8]) -> Option<Self> {
        let mut fields = Vec::new();
        while !bytes.is_empty() {
            let key = take_varint(&mut bytes)?;
            let length = match key & 7 {
                VARINT => bytes.iter().position(|byte| byte & 0x80 == 0)? + 1,
                LENGTH_PREFIXED => take_varint(&mut bytes)?.try_into().ok()?,
                1 => 8,
                5 => 4,
                _ => return None,
            };
            fields.push(Field { key, payload: bytes.split_off(..length)?.into() });
        }
        Some(Self(fields))
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for Field { key, payload } in &self.0 {
            bytes.extend(varint(*key));
            if key & 7 == LENGTH_PREFIXED {
                bytes.extend(varint(payload.len() as u64));
            }
            bytes.extend_from_slice(payload);
        }
        bytes
    }

    /// The payload of each field with this number.
    pub fn all(&self, number: u64) -> impl Iterator<Item = &[u8]> {
        self.0.iter().filter(move |field| field.number() == number).map(|field| &*field.payload)
    }

    pub fn message(&self, number: u64) -> Option<Message<'_>> {
        Message::parse(self.all(number).last()?)
    }

    pub fn messages(&self, number: u64) -> impl Iterator<Item = Message<'_>> {
        self.all(number).filter_map(Message::parse)
    }

    pub fn text(&self, number: u64) -> String {
        String::from_utf8_lossy(self.all(number).last().unwrap_or_default()).into()
    }

    pub fn integer(&self, number: u64) -> Option<i64> {
        take_varint(&mut self.all(number).last()?).map(|bits| bits as i64)
    }

    /// Applies `edit` to each message that a path of field numbers leads to.
    pub fn edit(
        &mut self,
        path: &[u64],
        edit: &mut dyn FnMut(&mut Message<'_>) -> Option<()>,
    ) -> Option<()> {
        let Some((&number, rest)) = path.split_first() else { return edit(self) };
        for field in self.0.iter_mut().filter(|field| field.number() == number) {
            let mut inner = Message::parse(&field.payload)?;
            inner.edit(rest, edit)?;
            field.payload = inner.encode().into();
        }
        Some(())
    }
}

impl Field<'_> {
    pub fn integer(number: u64, value: u64) -> Self {
        Self { key: number << 3 | VARINT, payload: varint(value).into() }
    }

    pub fn message(number: u64, message: &Message<'_>) -> Self {
        Self { key: number << 3 | LENGTH_PREFIXED, payload: message.encode().into() }
    }

    pub fn number(&self) -> u64 {
        self.key >> 3
    }
}

fn take_varint(bytes: &mut &[u8]) -> Option<u64> {
    let length = bytes.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1;
    let groups = bytes.split_off(..length)?.iter().rev();
    Some(groups.fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f)))
}

fn varint(mut value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}
