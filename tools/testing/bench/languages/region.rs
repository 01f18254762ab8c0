// SPDX-License-Identifier: GPL-2.0-only
//! See ../languages.c. The binding is the example's.

#[allow(dead_code)]
#[path = "../../../../examples/regions.rs"]
mod binding;

use std::io::{stdin, stdout, Read, Write};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<String> = std::env::args().collect();
    let regions: u32 = args[3].parse()?;
    let region = match args[1].as_str() {
        "" => None,
        events => Some(binding::Profile::open(events, args[2].parse()?)?.region("empty")?),
    };

    while stdin().read(&mut [0])? == 1 {
        match region {
            Some(region) => (0..regions).for_each(|_| region.measure(|| ())),
            None => (0..regions).for_each(|_| unsafe { std::arch::asm!("") }),
        }
        stdout().write_all(b"\n")?;
    }
    Ok(())
}
