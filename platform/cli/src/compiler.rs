//! IREE's tools as the flags ask for them, with their progress on standard error.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use yuree_compile::{Compiler, Observer, Shapes, Source};

use crate::console;
use crate::flags::ToolFlags;

pub fn open(flags: &ToolFlags) -> Compiler {
    Compiler::new(flags.tools.as_deref().map(Path::new))
        .keeping_files(flags.verbose)
        .with_observer(Progress { verbose: flags.verbose })
}

pub fn note_choices(source: &Source, shapes: &Shapes) {
    for (input, shape) in shapes.choices(source) {
        console::note(format_args!("Taking the input {input} as {shape}"));
    }
}

struct Progress {
    verbose: bool,
}

impl Observer for Progress {
    /// Names the activity and counts its seconds: in place on a terminal, or else now and then.
    fn step(&self, activity: &str, work: &mut dyn FnMut()) {
        let live = io::stderr().is_terminal() && !self.verbose;
        let (start, end, pause) = if live { ("\r", "", 1) } else { ("", "\n", 30) };
        let show = move |text: &str| drop(write!(io::stderr(), "{start}{text}{end}"));
        show(activity);
        let (started, pause) = (Instant::now(), Duration::from_secs(pause));
        let (working, finished) = mpsc::channel::<()>();
        thread::scope(|scope| {
            scope.spawn(move || {
                while finished.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                    show(&format!("{activity} ({} s)", started.elapsed().as_secs()));
                }
            });
            let _working = working;
            work();
        });
        if live {
            console::note("");
        }
    }

    fn detail(&self, text: &str) {
        if self.verbose {
            console::note(text);
        }
    }
}
