//! REST: a wallet of gold, and a store with one thing in it.

use serde_json::{Value, json};

use super::Server;
use super::refusal::{Answer, refuse, required};

const STARTING_GOLD: u64 = 100;
const PRICE: u64 = 60;
const LISTING_ID: &str = "00000000-0000-7000-8000-000000000001";
const ITEM_DEF_ID: &str = "00000000-0000-7000-8000-000000000002";

#[derive(Default)]
pub(super) struct Purse {
    spent: u64,
    transactions: Vec<Value>,
    items: Vec<Value>,
}

impl Server {
    fn purse(&mut self, player: &str) -> &mut Purse {
        self.records.purses.entry(player.into()).or_default()
    }

    pub(super) fn economy_route(&mut self, player: &str, method: &str, path: &[&str], body: &Value) -> Option<Answer> {
        Some(match (method, path) {
            ("GET", ["wallets"]) => {
                Ok(json!({"wallets": [{"currency": "gold", "balance": STARTING_GOLD - self.purse(player).spent}]}))
            }
            ("GET", ["wallets", "gold", "history"]) => Ok(json!({"transactions": self.purse(player).transactions})),
            ("GET", ["wallets", _, "history"]) => Ok(json!({"transactions": []})),
            ("GET", ["store"]) => Ok(json!({"listings": [{
                "id": LISTING_ID, "item_def_id": ITEM_DEF_ID, "currency": "gold", "price": PRICE, "active": true,
                "metadata": {}, "valid_from": "undefined", "valid_until": "undefined",
            }]})),
            ("POST", ["store", "purchase"]) => self.purchase(player, body),
            ("GET", ["inventory"]) => Ok(json!({"items": self.purse(player).items})),
            ("POST", ["inventory", "consume"]) => self.consume(player, body),
            _ => return None,
        })
    }

    fn purchase(&mut self, player: &str, body: &Value) -> Answer {
        if required(body, "listing_id")? != LISTING_ID {
            return Err(refuse(400, "economy.listing_inactive"));
        }
        let balance = STARTING_GOLD.checked_sub(self.purse(player).spent + PRICE);
        let balance = balance.ok_or_else(|| refuse(402, "economy.insufficient_funds"))?;
        let now = self.timestamp();
        let transaction = json!({
            "id": self.new_id(), "wallet_id": player, "reason": "purchase", "amount": -(PRICE as i64),
            "balance_after": balance, "reference_type": "store_listing", "reference_id": LISTING_ID,
            "metadata": {}, "inserted_at": now,
        });
        let item = json!({
            "id": self.new_id(), "player_id": player, "item_def_id": ITEM_DEF_ID, "quantity": 1,
            "metadata": {}, "acquired_at": now, "updated_at": now,
        });
        let purse = self.purse(player);
        purse.spent += PRICE;
        purse.transactions.push(transaction);
        purse.items.push(item.clone());
        Ok(json!({"success": true, "item": item}))
    }

    fn consume(&mut self, player: &str, body: &Value) -> Answer {
        let (id, items) = (required(body, "item_id")?, &mut self.purse(player).items);
        let index =
            items.iter().position(|item| item["id"] == id).ok_or_else(|| refuse(404, "inventory.item_not_found"))?;
        match body["quantity"].as_u64() {
            Some(1) => items.remove(index),
            Some(2..) => return Err(refuse(400, "inventory.insufficient_quantity")),
            _ => return Err(refuse(400, "inventory.invalid_quantity")),
        };
        Ok(json!({"success": true, "remaining_quantity": 0}))
    }
}
