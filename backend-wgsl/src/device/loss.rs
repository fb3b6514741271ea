//! A lost device as an error.
//!
//! wgpu reports a loss only to the device's one callback, which belongs to the caller. What is made after the loss is
//! invalid, and using it is a validation error, on which wgpu panics unless an error scope is open.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use wgpu::{Device, ErrorFilter, ErrorScopeGuard};

use crate::error::Error;

/// Finds out whether the device is lost, with nothing made on it: a lost device reports no error, even for a request
/// that no device grants.
pub(super) fn check_alive(device: &Device) -> Result<(), Error> {
    let scope = device.push_error_scope(ErrorFilter::Validation);
    let too_many = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Occlusion, count: u32::MAX };
    drop(device.create_query_set(&too_many));
    if matches!(close(scope), Poll::Ready(None)) { Err(Error::DeviceLost) } else { Ok(()) }
}

/// Runs `work`, unless the device is lost, and turns whatever wgpu reports meanwhile into an error.
pub fn unless_lost<T>(device: &Device, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    check_alive(device)?;
    let scopes = [ErrorFilter::Validation, ErrorFilter::OutOfMemory, ErrorFilter::Internal]
        .map(|filter| device.push_error_scope(filter));
    let outcome = work();
    let reported = scopes.into_iter().rev().fold(None, |reported, scope| match close(scope) {
        Poll::Ready(Some(error)) => Some(error),
        _ => reported,
    });
    match reported {
        None => outcome,
        Some(wgpu::Error::OutOfMemory { .. }) => Err(Error::DeviceLost),
        Some(error) => check_alive(device).and(Err(Error::Argument(error.to_string()))),
    }
}

/// A native device answers at once.
fn close(scope: ErrorScopeGuard) -> Poll<Option<wgpu::Error>> {
    pin!(scope.pop()).poll(&mut Context::from_waker(Waker::noop()))
}
