// SPDX-License-Identifier: MIT
//! Regions in Rust, with no crate: rustc -O --edition 2021 regions.rs

use std::ffi::{c_void, CStr, CString};
use std::mem::MaybeUninit;
use std::os::raw::{c_char, c_int, c_uint};
use std::ptr::null_mut;

type Handle = *mut c_void;
type Span = MaybeUninit<[u64; 38]>; // struct el0pmu_span
const EL0PMU_TABLE: c_int = 0;

#[link(name = "el0pmu")]
extern "C" {
    fn el0pmu_error() -> *const c_char;
    fn el0pmu_profile_open(profile: *mut Handle, events: *const c_char, flags: c_uint) -> c_int;
    fn el0pmu_profile_calibrate(profile: Handle, empty: extern "C" fn(Region, c_int)) -> c_int;
    fn el0pmu_profile_report(profile: Handle, out: Handle, format: c_int) -> c_int;
    fn el0pmu_region_get(profile: Handle, name: *const c_char, region: *mut Region) -> c_int;
    fn el0pmu_region_begin(region: Region, span: *mut Span) -> c_int;
    fn el0pmu_region_end(region: Region, span: *mut Span) -> c_int;
    static stdout: Handle;
}

fn check(status: c_int) -> Result<(), String> {
    if status >= 0 {
        return Ok(());
    }
    Err(unsafe { CStr::from_ptr(el0pmu_error()) }.to_string_lossy().into_owned())
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Region(Handle);

impl Region {
    #[inline(always)]
    pub fn measure<T>(self, work: impl FnOnce() -> T) -> T {
        let mut span = Span::uninit();
        unsafe { el0pmu_region_begin(self, &mut span) };
        let result = work();
        unsafe { el0pmu_region_end(self, &mut span) };
        result
    }
}

/// It is never closed, so its regions stay valid.
pub struct Profile(Handle);

impl Profile {
    pub fn open(events: &str, flags: c_uint) -> Result<Self, String> {
        extern "C" fn empty_spans(region: Region, twice: c_int) {
            region.measure(|| ());
            if twice != 0 {
                region.measure(|| ());
            }
        }
        let events = CString::new(events).map_err(|error| error.to_string())?;
        let mut handle = null_mut();
        check(unsafe { el0pmu_profile_open(&mut handle, events.as_ptr(), flags) })?;
        check(unsafe { el0pmu_profile_calibrate(handle, empty_spans) })?;
        Ok(Self(handle))
    }

    pub fn region(&self, name: &str) -> Result<Region, String> {
        let name = CString::new(name).map_err(|error| error.to_string())?;
        let mut region = Region(null_mut());
        check(unsafe { el0pmu_region_get(self.0, name.as_ptr(), &mut region) })?;
        Ok(region)
    }

    pub fn report(&self) -> Result<(), String> {
        check(unsafe { el0pmu_profile_report(self.0, stdout, EL0PMU_TABLE) })
    }
}

fn main() -> Result<(), String> {
    let profile = Profile::open("cycles,instructions", 0)?;
    let (stable, unstable) = (profile.region("sort")?, profile.region("sort_unstable")?);

    for round in 1..=100u32 {
        let mut one: Vec<u32> = (0..200).map(|i| i * round * 7919 % 1009).collect();
        let mut other = one.clone();
        stable.measure(|| one.sort());
        unstable.measure(|| other.sort_unstable());
        assert_eq!(one, other);
    }
    profile.report()
}
