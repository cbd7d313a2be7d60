//! The link simulator's model, on virtual time.

use std::time::Duration;

use tickwire::net::Delivery::{self, Datagram, Stream};
use tickwire::net::{Direction, LinkConditions, LinkSimulator};

const COUNT: u64 = 5_000;

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn link(change: impl FnOnce(&mut LinkConditions)) -> LinkSimulator<u8, u64> {
    let (mut link, mut conditions) = (LinkSimulator::new(Direction::Up), LinkConditions::default());
    change(&mut conditions);
    conditions.check().unwrap();
    link.set(ms(0), conditions);
    link
}

/// Sends a message every 50 ms, and gives when each was sent and how long it took, in the order of arrival.
fn journeys(delivery: Delivery, change: impl FnOnce(&mut LinkConditions)) -> Vec<(u64, Duration)> {
    let (mut link, mut arrived) = (link(change), Vec::new());
    for sent in (0..COUNT).map(|number| number * 50).map(Some).chain([None]) {
        while let Some(due) = link.deadline().filter(|&due| sent.is_none_or(|sent| due <= ms(sent))) {
            arrived.extend(link.poll(due).map(|(_, sent)| (sent, due - ms(sent))));
        }
        sent.into_iter().for_each(|sent| link.send(ms(sent), 0, delivery, 100, sent));
    }
    arrived
}

#[test]
fn delay_and_jitter_keep_the_order() {
    for delivery in [Stream, Datagram] {
        let arrived = journeys(delivery, |link| (link.delay, link.jitter) = (ms(40), ms(120)));
        assert!(arrived.len() == COUNT as usize && arrived.is_sorted());
        let times = || arrived.iter().map(|&(_, took)| took.as_millis());
        assert_eq!((times().min(), times().max()), (Some(40), Some(159)));
    }
}

#[test]
fn a_lost_datagram_is_gone_and_delays_no_other() {
    let arrived = journeys(Datagram, |link| (link.delay, link.loss) = (ms(50), 0.1));
    assert!((4_400..4_600).contains(&arrived.len()) && arrived.iter().all(|&(_, took)| took == ms(50)));
}

#[test]
fn a_loss_stalls_a_stream_and_all_behind_it() {
    let arrived = journeys(Stream, |link| (link.delay, link.loss, link.reorder) = (ms(50), 0.02, 0.5));
    assert!(arrived.len() == COUNT as usize && arrived.is_sorted());
    let times: Vec<_> = arrived.iter().map(|&(_, took)| took.as_millis()).collect();
    assert!(times.windows(8).filter(|run| *run == [50, 350, 300, 250, 200, 150, 100, 50]).count() > 50);
    let hopeless = journeys(Stream, |link| (link.loss, link.stall) = (1.0, ms(10)));
    assert!(hopeless.len() == COUNT as usize && hopeless.iter().all(|&(_, took)| took == ms(630)));
}

#[test]
fn a_stall_holds_up_only_its_own_flow() {
    let mut link = link(|link| link.loss = 1.0);
    link.send(ms(0), 1, Stream, 1, 1);
    link.set(ms(0), LinkConditions { delay: ms(5), ..LinkConditions::default() });
    link.send(ms(0), 1, Stream, 1, 2);
    link.send(ms(0), 2, Stream, 1, 3);
    assert_eq!([link.poll(ms(100)), link.poll(ms(100))], [Some((2, 3)), None]);
    link.cancel(1);
    assert_eq!((link.held(), link.deadline()), (0, None));
}

#[test]
fn reordered_datagrams_are_overtaken() {
    let arrived = journeys(Datagram, |link| link.reorder = 0.1);
    let overtaken = arrived.windows(2).filter(|pair| pair[0].0 > pair[1].0).count();
    assert!(arrived.len() == COUNT as usize && (350..550).contains(&overtaken), "{overtaken}");
}

#[test]
fn an_outage_loses_datagrams_and_stalls_streams() {
    let periodic = |link: &mut LinkConditions| (link.outage, link.outage_every) = (ms(200), ms(1_000));
    let datagrams = journeys(Datagram, periodic);
    assert!(datagrams.len() == 4_000 && datagrams.iter().all(|(sent, _)| sent % 1_000 < 800));
    let wait = |sent| if sent % 1_000 < 800 { 0 } else { 1_000 - sent % 1_000 };
    assert!(journeys(Stream, periodic).into_iter().eq((0..COUNT).map(|n| (n * 50, ms(wait(n * 50))))));
    let once = journeys(Datagram, |link| link.outage = ms(500));
    assert_eq!((once.len(), once[0].0), (COUNT as usize - 10, 500));
}

#[test]
fn the_seed_decides_every_fate() {
    let run = |seed| journeys(Datagram, |it| (it.jitter, it.loss, it.reorder, it.seed) = (ms(30), 0.1, 0.1, seed));
    assert!(run(1) == run(1) && run(1) != run(2));
}

#[test]
fn turning_it_off_delivers_what_it_holds_in_order() {
    let mut link = link(|link| (link.delay, link.outage) = (ms(60_000), Duration::MAX));
    (0..3).for_each(|number| link.send(ms(number), 0, Stream, 1, number));
    assert_eq!(link.poll(ms(1 << 40)), None);
    link.set(ms(10), LinkConditions::default());
    assert!(!link.is_idle());
    assert!(std::iter::from_fn(|| link.poll(ms(10))).eq([(0, 0), (0, 1), (0, 2)]) && link.is_idle());
}

#[test]
fn a_full_link_lets_streams_through_and_loses_datagrams() {
    let (mut link, mut next) = (link(|link| link.delay = ms(60_000)), 0);
    for number in 0..100 {
        link.send(ms(0), 0, Stream, 1 << 20, number);
        while let Some((_, number)) = link.poll(ms(0)) {
            assert_eq!(std::mem::replace(&mut next, number + 1), number);
        }
        assert!(link.held() <= 16);
    }
    (0..1_000_000).for_each(|_| link.send(ms(0), 1, Datagram, 0, 0));
    assert!(next > 80 && link.held() < 5_000 && link.losses() > 995_000);
}

#[test]
fn conditions_out_of_range_are_refused_by_name() {
    let none = LinkConditions::default();
    for (conditions, words) in [
        (LinkConditions { loss: 2.0, ..none }, "loss is 2"),
        (LinkConditions { reorder: f64::NAN, ..none }, "reorder is NaN"),
        (LinkConditions { jitter: Duration::MAX, ..none }, "jitter"),
        (LinkConditions { outage: ms(5), outage_every: ms(5), ..none }, "outage_every"),
    ] {
        assert!(conditions.check().unwrap_err().message.contains(words));
    }
}
