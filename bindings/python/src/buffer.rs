//! Python's arrays as rows of numbers, through the buffer protocol.
//!
//! PyO3's own buffer type allocates, and asks for the interpreter again when it is dropped. Here that would be a good
//! part of a decoding step.
#![allow(unsafe_code, reason = "a foreign boundary")]

use std::ffi::CStr;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use pyo3::exceptions::{PyIndexError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::{ffi, intern};

use crate::ndarray::{self, Matrix};

/// What an argument must hold. `T` is a number for which any bits are a value.
pub(crate) struct Element<T> {
    argument: &'static str,
    name: &'static str,
    /// The codes of Python's `struct` module that mean this type, given its size.
    codes: &'static [u8],
    marker: PhantomData<T>,
}

pub(crate) const BITMASK: Element<u32> = Element::new("the bitmask", "int32", b"il");
pub(crate) const FLOAT32: Element<f32> = Element::new("the logits", "float32", b"f");
pub(crate) const FLOAT16: Element<u16> = Element::new("the logits", "float16", b"e");
/// The buffer protocol has no bfloat16, so the caller views it as integers.
pub(crate) const BFLOAT16: Element<u16> = Element::new("the logits", "bfloat16", b"h");

/// A two-dimensional array whose rows are contiguous, aligned and apart from each other.
pub(crate) struct Rows<'a, T> {
    argument: &'static str,
    first: *mut T,
    count: usize,
    width: usize,
    stride: isize,
    is_writable: bool,
    buffer: PhantomData<&'a ffi::Py_buffer>,
}

struct Exported<'a>(&'a mut ffi::Py_buffer);

impl Drop for Exported<'_> {
    fn drop(&mut self) {
        // SAFETY: the buffer was filled by `PyObject_GetBuffer`, and this thread is still attached.
        unsafe { ffi::PyBuffer_Release(self.0) }
    }
}

impl<T> Element<T> {
    const fn new(argument: &'static str, name: &'static str, codes: &'static [u8]) -> Self {
        Self { argument, name, codes, marker: PhantomData }
    }

    /// Lends `array` to `work`. It is anything with the buffer protocol, or a torch tensor on the CPU.
    #[inline]
    pub(crate) fn with_rows<R>(
        &self,
        array: &Bound<'_, PyAny>,
        work: impl FnOnce(Rows<'_, T>) -> PyResult<R>,
    ) -> PyResult<R> {
        let shared;
        // SAFETY: `array` is a live object, and this thread is attached.
        let array = if unsafe { ffi::PyObject_CheckBuffer(array.as_ptr()) } == 0 {
            shared = self.share_tensor(array)?;
            &shared
        } else {
            array
        };
        let mut storage = MaybeUninit::uninit();
        // SAFETY: as above, and `storage` has room for a buffer.
        if unsafe { ffi::PyObject_GetBuffer(array.as_ptr(), storage.as_mut_ptr(), ffi::PyBUF_RECORDS_RO) } != 0 {
            return Err(PyErr::fetch(array.py()));
        }
        // SAFETY: the call succeeded, so it filled `storage`, which does not move until it is released.
        let exported = Exported(unsafe { storage.assume_init_mut() });
        work(self.check(exported.0)?)
    }

    #[cold]
    fn share_tensor<'py>(&self, array: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        match array.getattr_opt(intern!(array.py(), "numpy"))? {
            Some(share) => share.call0(),
            None => Err(PyTypeError::new_err(format!(
                "{} must be a numpy array or a torch tensor, not {}",
                self.argument,
                array.get_type().name()?
            ))),
        }
    }

    #[inline]
    fn check<'a>(&self, buffer: &'a ffi::Py_buffer) -> PyResult<Rows<'a, T>> {
        let Self { argument, name, codes, .. } = self;
        // SAFETY: a format is a C string that lives as long as its buffer. None means bytes.
        let format = if buffer.format.is_null() { c"B" } else { unsafe { CStr::from_ptr(buffer.format) } };
        let native_order = if cfg!(target_endian = "little") { b'<' } else { b'>' };
        let is_right_type = match *format.to_bytes() {
            [code] | [b'@' | b'=', code] => codes.contains(&code),
            [order, code] => order == native_order && codes.contains(&code),
            _ => false,
        };
        let size = size_of::<T>() as isize;
        if !is_right_type || buffer.itemsize != size {
            return Err(PyTypeError::new_err(format!("{argument} must have the dtype {name}")));
        }
        if buffer.ndim != 2 {
            return Err(PyValueError::new_err(format!("{argument} must have 2 dimensions, not {}", buffer.ndim)));
        }
        // SAFETY: the flags asked for a shape, which has one entry for each dimension.
        let [count, width] = unsafe { *buffer.shape.cast::<[isize; 2]>() };
        // SAFETY: so have the strides, which some exporters leave out when the array is contiguous.
        let strides = unsafe { buffer.strides.cast::<[isize; 2]>().as_ref() }.map_or([width * size, size], |s| *s);
        self.rows(Matrix { first: buffer.buf, shape: [count, width], strides, is_writable: buffer.readonly == 0 })
    }

    #[inline]
    fn rows<'a>(&self, matrix: Matrix) -> PyResult<Rows<'a, T>> {
        let Matrix { first, shape: [count, width], strides: [stride, step], is_writable } = matrix;
        let (argument, size) = (self.argument, size_of::<T>() as isize);
        let are_rows_apart = count <= 1 || (stride.abs() >= width * size && stride % size == 0);
        if (width > 1 && step != size) || !are_rows_apart || !first.cast::<T>().is_aligned() {
            return Err(PyValueError::new_err(format!("each row of {argument} must be contiguous and aligned")));
        }
        let (first, count, width) = (first.cast(), count as usize, width as usize);
        Ok(Rows { argument, first, count, width, stride, is_writable, buffer: PhantomData })
    }
}

impl Element<u32> {
    /// [`with_rows`](Self::with_rows), for `work` that nearly always keeps the GIL. It has a shorter way for the usual array.
    #[inline]
    pub(crate) fn with_rows_briefly<R>(
        &self,
        array: &Bound<'_, PyAny>,
        work: impl FnOnce(Rows<'_, u32>) -> PyResult<R>,
    ) -> PyResult<R> {
        match ndarray::int32_matrix(array)? {
            Some(matrix) => work(self.rows(matrix)?),
            None => self.with_rows(array, work),
        }
    }
}

impl<T> Rows<'_, T> {
    pub(crate) fn count(&self) -> usize {
        self.count
    }

    #[inline]
    fn locate(&self, row: isize) -> PyResult<*mut [T]> {
        if row < 0 || row as usize >= self.count {
            return Err(PyIndexError::new_err(format!("{} has {} rows, so no row {row}", self.argument, self.count)));
        }
        let first =
            if self.width == 0 { std::ptr::dangling_mut() } else { self.first.wrapping_byte_offset(row * self.stride) };
        Ok(std::ptr::slice_from_raw_parts_mut(first, self.width))
    }

    #[inline]
    fn locate_writable(&self, row: isize) -> PyResult<*mut [T]> {
        if self.is_writable {
            self.locate(row)
        } else {
            Err(PyValueError::new_err(format!("{} is read-only", self.argument)))
        }
    }

    pub(crate) fn row(&self, row: isize) -> PyResult<&[T]> {
        // SAFETY: the row lies inside the exported buffer, and is aligned.
        Ok(unsafe { &*self.locate(row)? })
    }

    #[inline]
    pub(crate) fn row_mut(&mut self, row: isize) -> PyResult<&mut [T]> {
        // SAFETY: as in `row`; the buffer is writable, and `self` stays borrowed.
        Ok(unsafe { &mut *self.locate_writable(row)? })
    }

    pub(crate) fn rows_mut(&mut self, rows: impl IntoIterator<Item = isize>) -> PyResult<Vec<&mut [T]>> {
        let mut is_taken = vec![false; self.count];
        let take = |row| {
            let located = self.locate_writable(row)?;
            if std::mem::replace(&mut is_taken[row as usize], true) {
                return Err(PyValueError::new_err(format!("row {row} is named twice")));
            }
            // SAFETY: as in `row_mut`; rows lie apart, and each is taken once.
            Ok(unsafe { &mut *located })
        };
        rows.into_iter().map(take).collect()
    }

    /// Whether the two arrays may share memory.
    pub(crate) fn overlaps<U>(&self, other: &Rows<'_, U>) -> bool {
        let (own, other) = (self.addresses(), other.addresses());
        own.start < other.end && other.start < own.end
    }

    fn addresses(&self) -> std::ops::Range<usize> {
        let last = self.first.wrapping_byte_offset(self.count.saturating_sub(1) as isize * self.stride);
        self.first.min(last).addr()..self.first.max(last).wrapping_add(self.width).addr()
    }
}
