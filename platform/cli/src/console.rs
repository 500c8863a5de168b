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
