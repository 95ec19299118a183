//! `cargo run --example summarize -- testdata/horovod/straggler-nocache.json`

fn main() -> Result<(), hvd_trace::Error> {
    let summary = hvd_trace::summarize(std::env::args_os().skip(1))?;
    match summary.communication() {
        Some(time) => println!("{time:.2?} of {:.2?} went to communication", summary.span()),
        None => println!("this trace cannot tell the communication time"),
    }
    for note in summary.warnings().iter().chain(summary.findings()) {
        println!("{}: {note}", note.code());
    }
    Ok(())
}
