//! A game's side of prediction: a step function, and nothing else.

use serde_json::Value as Json;
use tickwire::asobi::{Batch, Event};

use super::to_json;

#[derive(Default)]
pub struct Predictor {
    pub position: Option<[f64; 2]>,
    /// How far each replay ended from what had been predicted.
    pub corrections: Vec<f64>,
}

fn step([x, y]: [f64; 2], input: &Json) -> [f64; 2] {
    [x + input["dx"].as_f64().unwrap_or(0.0), y + input["dy"].as_f64().unwrap_or(0.0)]
}

impl Predictor {
    pub fn handle_sent(&mut self, batch: &mut Batch, input: &Json) {
        if let Some(position) = &mut self.position {
            *position = step(*position, input);
            batch.set_predicted(position, false).unwrap();
        }
    }

    pub fn handle_poll(&mut self, batch: &mut Batch) {
        if !batch.events.iter().any(|event| matches!(event, Event::Reconcile(_))) {
            return;
        }
        let own = &batch.reconciliation;
        let confirmed = ["x", "y"].map(|name| own.fields.get().get(batch.view.names().id(name).unwrap()).in_column());
        let replayed = own.inputs.root().items().fold(confirmed, |position, input| step(position, &to_json(input)));
        let predicted = self.position.replace(replayed);
        self.corrections.extend(predicted.map(|[x, y]| (replayed[0] - x).hypot(replayed[1] - y)));
        batch.set_predicted(&replayed, true).unwrap();
    }

    pub fn worst(&self) -> f64 {
        self.corrections.iter().copied().fold(0.0, f64::max)
    }
}
