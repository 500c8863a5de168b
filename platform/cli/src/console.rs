//! Standard output and standard error, either of which may be a closed pipe.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};

/// Buffered standard output. Flush it to see errors.
pub fn stdout() -> impl Write {
    BufWriter::new(UntilClosed(io::stdout().lock()))
}

/// Prints a line to standard error.
pub fn note(message: impl Display) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(BufWriter::new(io::stderr().lock()), "{message}");
}

/// Text from a file, made unable to steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "?")
}

/// Drops what nobody reads, so that `| head` changes neither output files nor the exit status.
struct UntilClosed<W>(W);

impl<W: Write> Write for UntilClosed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(self.0.flush(), ())
    }
}

fn unless_closed<T>(outcome: io::Result<T>, success: T) -> io::Result<T> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(success),
        outcome => outcome,
    }
}

/// Standard output, for what a program prints.
pub struct Printer;

impl std::fmt::Write for Printer {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        let mut out = stdout();
        out.write_all(text.as_bytes()).and_then(|()| out.flush()).map_err(|_| std::fmt::Error)
    }
}
