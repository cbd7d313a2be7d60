//! What a handle has lent, which must stay as it is until that handle's next poll.

use tickwire::ffi::*;
use tickwire::value::Kind;

pub unsafe fn slice<'a, T>(first: *const T, len: usize) -> &'a [T] {
    if len == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, len) } }
}

#[derive(Default)]
pub struct Loans(Vec<(*const u8, Vec<u8>)>);

impl Loans {
    /// Checks that nothing has changed, and forgets it all.
    pub unsafe fn end(&mut self) {
        for (first, copy) in self.0.drain(..) {
            assert_eq!(unsafe { slice(first, copy.len()) }, copy, "something lent has changed");
        }
    }

    /// `T` has no padding.
    pub unsafe fn array<'a, T>(&mut self, first: *const T, len: usize) -> &'a [T] {
        assert!(len == 0 || first.is_aligned());
        self.0.push((first.cast(), unsafe { slice(first.cast(), len * size_of::<T>()) }.into()));
        unsafe { slice(first, len) }
    }

    pub unsafe fn text<'a>(&mut self, text: tickwire_text) -> &'a [u8] {
        unsafe { self.array(text.ptr.cast(), text.len) }
    }

    pub unsafe fn payload(&mut self, lent: *const tickwire_payload) {
        let Some(payload) = (unsafe { lent.as_ref() }) else { return };
        unsafe {
            self.array(lent, 1);
            let [data, _] = [payload.data, payload.raw].map(|text| self.text(text));
            for node in self.array(payload.nodes, payload.node_count) {
                let text = tickwire_payload_text(lent, node);
                if matches!(node.kind, Kind::Text | Kind::Bytes) {
                    assert_eq!(
                        slice(text.ptr.cast::<u8>(), text.len),
                        &data[node.offset as usize..][..node.len as usize]
                    );
                }
                let found = tickwire_payload_get(lent, node, c"x".as_ptr(), 1);
                assert!(found.is_null() || (1..node.span as isize).contains(&found.offset_from(node)));
            }
        }
    }

    pub unsafe fn fields(&mut self, first: *const tickwire_field, count: usize) {
        unsafe { self.array(first, count) }.iter().for_each(|field| unsafe { self.field(field) });
    }

    pub unsafe fn field(&mut self, field: &tickwire_field) {
        unsafe {
            str::from_utf8(self.text(field.text)).unwrap();
            self.payload(field.nested);
        }
    }

    pub unsafe fn event(&mut self, event: &tickwire_event) {
        unsafe {
            str::from_utf8(self.text(event.name)).unwrap();
            self.text(event.text);
            self.payload(event.payload);
            self.fields(event.fields, event.field_count);
            if let Some(failure) = event.failure.as_ref() {
                _ = [failure.code, failure.message].map(|text| str::from_utf8(self.text(text)).unwrap());
                self.payload(&raw const failure.details);
            }
        }
    }

    pub unsafe fn batch<'a>(&mut self, batch: &tickwire_batch) -> &'a [tickwire_event] {
        unsafe {
            self.array(batch.field_names, batch.field_name_count).iter().for_each(|&name| _ = self.text(name));
            let changes = self.array(batch.changes, batch.change_count);
            assert!(changes.iter().all(|change| usize::from(change.name) < batch.field_name_count));
            let events = self.array(batch.events, batch.event_count);
            for event in events {
                assert!(
                    slice(event.fields, event.field_count).iter().all(|it| (it.name as usize) < batch.field_name_count)
                );
                self.event(event);
            }
            events
        }
    }
}
