//! A lost device as an error.
//!
//! wgpu reports a loss only to the device's one callback, which belongs to the caller. What is made after the loss is
//! invalid, and using it is a validation error, on which wgpu panics unless an error scope is open.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use wgpu::{BufferUsages, Device, ErrorFilter};

use crate::buffers;
use crate::error::Error;

/// Runs `work`, unless the device is lost, and turns whatever wgpu reports meanwhile into an error.
pub fn unless_lost<T>(device: &Device, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    let scopes = [ErrorFilter::Validation, ErrorFilter::OutOfMemory, ErrorFilter::Internal]
        .map(|filter| device.push_error_scope(filter));
    // Only a live device maps a new buffer.
    let check = || buffers::filled(device, "probe", &[0; 4], BufferUsages::MAP_WRITE).map(drop);
    let outcome = check().and_then(|()| work());
    let reported = scopes.into_iter().rev().fold(None, |reported, scope| {
        // A native device answers at once.
        match pin!(scope.pop()).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(Some(error)) => Some(error),
            _ => reported,
        }
    });
    match (reported, outcome) {
        (None, outcome) => outcome,
        (Some(wgpu::Error::OutOfMemory { .. }), _) | (_, Err(Error::DeviceLost)) => Err(Error::DeviceLost),
        (Some(error), _) => {
            let _scope = device.push_error_scope(ErrorFilter::Validation);
            check().and(Err(Error::Argument(error.to_string())))
        }
    }
}
