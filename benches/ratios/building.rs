//! What the quick first build gains and costs, against the `dist` profile.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::inputs::NEW_DIALECT;
use crate::measure::{Cost, GB, file, once, side_by_side};

pub fn all(folder: &Path) -> io::Result<()> {
    let (release, release_program) = cold_build("release", folder)?;
    let (dist, dist_program) = cold_build("dist", folder)?;
    println!(
        "  a cold build takes {:.2} x as long as that of dist ({:.0} s against {:.0} s)",
        release.seconds / dist.seconds,
        release.seconds,
        dist.seconds,
    );

    let path = file(folder.join("timeline.json"), |out| NEW_DIALECT.write(GB, out))?;
    let summarize = |program| {
        let mut command = Command::new(program);
        command.args(["summarize", "--threads", "2"]).arg(&path);
        command
    };
    let costs = side_by_side(vec![summarize(release_program), summarize(dist_program)])?;
    println!("  its summarize takes {:.2} x as long", costs[0].seconds / costs[1].seconds);
    Ok(())
}

/// Each profile has a target folder of its own, so that they share nothing.
fn cold_build(profile: &str, parent: &Path) -> io::Result<(Cost, PathBuf)> {
    let target = parent.join(profile);
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(env!("CARGO_MANIFEST_DIR"));
    cargo.args(["build", "--frozen", "--profile", profile, "--target-dir"]).arg(&target);
    Ok((once(cargo)?, target.join(profile).join("hvd-trace")))
}
