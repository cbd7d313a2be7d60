//! The outbox towards the broker: what goes next, what awaits an acknowledgement, and what a lost link leaves.

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;
use std::time::Duration;

use super::{Control, InFlight, Outbox, StreamId};
use crate::freelay::Config;
use crate::freelay::cipher::FrameType;
use crate::freelay::link::{FIRST_SUBSCRIPTION_ID, Link};
use crate::freelay::mqtt::Publish;
use crate::freelay::peers::FRESH_MS;
use crate::freelay::stream::{Farewell, WINDOW};
use crate::freelay::time::{Alarm, Clock};

/// How many publishes may await the broker's acknowledgement in all.
const MAX_IN_FLIGHT: usize = 96;

impl Outbox {
    /// Publishes what the windows and budgets allow.
    pub fn flush(&mut self, link: &mut Link, config: &Config, clock: Clock) {
        (self.alarm, self.throttled) = (Alarm::default(), false);
        while link.is_up() && !link.is_congested() && self.in_flight.len() < MAX_IN_FLIGHT {
            self.queue_farewells(clock);
            let (stream, size) = match self.control.front() {
                Some(control) => (None, control.bytes.len()),
                None => match self.choose(config, clock.elapsed) {
                    Some((id, size)) => (Some(id), size),
                    None => return,
                },
            };
            if config.outbound_limit.is_enabled() {
                if !self.alarm.is_due(self.budget.allows_at(config.outbound_limit, size), clock.elapsed) {
                    self.throttled = true;
                    return;
                }
                self.budget.spend(config.outbound_limit, size, clock.elapsed);
            }
            match stream {
                Some(id) => self.publish_message(id, link, config, clock),
                None => self.publish_control(link, clock),
            }
        }
    }

    /// The stream whose turn it is, and the size of its next publish. Messages set aside as the newest go last.
    fn choose(&mut self, config: &Config, now: Duration) -> Option<(StreamId, usize)> {
        let ready = self.busy.iter().filter_map(|&id| {
            let stream = &self.streams[id];
            let message = stream.next().filter(|_| !stream.paused && stream.in_flight < WINDOW)?;
            let due = self.alarm.is_due(stream.paced_until(message, config.reliable_per_sec), now);
            // Streams of newest messages take turns, so that one that is often replaced is not starved.
            let turn = if stream.queue.is_empty() { Some(stream.last_sent) } else { None };
            due.then(|| (turn, message.ticket, id, stream.published_size(message)))
        });
        ready.min().map(|(.., id, size)| (id, size))
    }

    fn queue_farewells(&mut self, clock: Clock) {
        while let Some(index) = self.busy.iter().position(|&id| self.streams[id].next().is_none()) {
            let id = self.busy.remove(index);
            let stream = &mut self.streams[id];
            let Some(farewell) = stream.farewell.clone().filter(|_| !stream.farewell_sent) else { continue };
            stream.farewell_sent = true;
            match farewell {
                Farewell::Fin(reason) => self.push_frame(id, FrameType::FIN, &[reason], clock),
                Farewell::Leave(topic) => {
                    self.push_status(&topic, false, clock);
                    self.push_control(topic, Vec::new(), true, Some(id));
                }
            }
        }
    }

    fn publish_control(&mut self, link: &mut Link, clock: Clock) {
        let Some(Control { topic, bytes, retain, ends }) = self.control.pop_front() else { return };
        let id = self.next_id();
        Publish { topic: topic.as_bytes(), payload: &bytes, id: Some(id), retain }.write(&mut link.out);
        self.in_flight.push_back(InFlight { id, sent_at: clock.elapsed, stream: ends, resend: None });
        self.recycle(bytes);
    }

    fn publish_message(&mut self, stream_id: StreamId, link: &mut Link, config: &Config, clock: Clock) {
        let Some(mut message) = self.streams[stream_id].take_next() else { return };
        let now = clock.elapsed;
        let is_stale = |sealed_at| (now - sealed_at as Duration).as_millis() as i64 >= FRESH_MS;
        if message.sealed_at.is_some_and(is_stale) {
            // Receivers would drop it, and signing it again could deliver it twice.
            return self.discard(message);
        }
        self.count_out(&message);
        if message.sealed_at.is_none() {
            let mut sealed = self.buffer();
            self.streams[stream_id].seal(&mut sealed, message.kind, &message.bytes, &mut self.signer, clock);
            message.sealed_at = Some(now);
            self.recycle(mem::replace(&mut message.bytes, sealed));
        }
        let id = (message.wants_receipt() && config.reliable_qos == 1).then(|| self.next_id());
        let stream = &mut self.streams[stream_id];
        Publish { topic: stream.topic.as_bytes(), payload: &message.bytes, id, retain: false }.write(&mut link.out);
        let Some(id) = id else { return self.recycle(message.bytes) };
        stream.in_flight += 1;
        stream.pace.spend(1, config.reliable_per_sec, now);
        // The extension makes its own resends, each under a new counter.
        let mut resend = Some(message);
        if let Some(segment) = resend.take_if(|message| !message.is_reliable()) {
            self.recycle(segment.bytes);
        }
        self.in_flight.push_back(InFlight { id, sent_at: now, stream: Some(stream_id), resend });
    }

    fn next_id(&mut self) -> u16 {
        loop {
            self.last_id = self.last_id % (FIRST_SUBSCRIPTION_ID - 1) + 1;
            if self.in_flight.iter().all(|flight| flight.id != self.last_id) {
                return self.last_id;
            }
        }
    }

    pub fn handle_ack(&mut self, id: u16) {
        let index = self.in_flight.iter().position(|flight| flight.id == id);
        let Some(flight) = index.and_then(|index| self.in_flight.remove(index)) else { return };
        flight.resend.into_iter().for_each(|message| self.recycle(message.bytes));
        if let Some(id) = flight.stream {
            self.streams[id].in_flight -= 1;
            if self.streams[id].in_flight == 0 && self.streams[id].farewell_sent {
                self.remove_stream(id);
            }
        }
    }

    /// Puts what was not acknowledged back at the head of its stream. Control is made anew by the next connection.
    pub fn handle_link_lost(&mut self) {
        self.control.clear();
        (self.alarm, self.throttled) = (Alarm::default(), false);
        while let Some(flight) = self.in_flight.pop_back() {
            let Some(message) = flight.resend else { continue };
            self.count_in(&message);
            match flight.stream {
                Some(id) => self.streams[id].queue.push_front(message),
                None => self.discard(message),
            }
        }
        self.busy = self.streams.iter().map(|(id, _)| id).collect();
        for id in self.busy.clone() {
            let stream = &mut self.streams[id];
            (stream.in_flight, stream.farewell_sent) = (0, false);
            let all = mem::take(&mut stream.queue).into_iter().chain(stream.newest.take());
            let (reliable, others): (VecDeque<_>, _) = all.partition(|message| message.is_reliable());
            stream.queue = reliable;
            others.into_iter().for_each(|message| self.discard(message));
        }
    }

    /// If the broker is there, writes a last bufferful of messages, every farewell and then `presence` as offline,
    /// whatever the windows. Every message without an acknowledgement counts as dropped. Every stream must have ended.
    pub fn sign_off(&mut self, presence: &Arc<str>, link: &mut Link, config: &Config, clock: Clock) {
        for id in self.busy.clone().into_iter().filter(|_| !config.outbound_limit.is_enabled()) {
            while link.is_up() && !link.is_congested() && self.streams[id].next().is_some() {
                self.publish_message(id, link, config, clock);
            }
        }
        self.busy.clone().into_iter().for_each(|id| self.drop_queue(id));
        if link.is_up() {
            self.queue_farewells(clock);
            self.push_status(presence, false, clock);
            while !self.control.is_empty() {
                self.publish_control(link, clock);
            }
        }
        self.handle_link_lost();
        self.busy.clone().into_iter().for_each(|id| self.remove_stream(id));
    }
}
