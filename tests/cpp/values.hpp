// Building and reading values, with no client.

#include <cmath>

#include "tickwire.hpp"

using tickwire::Builder;
using tickwire::Json;

TEST(a_builder_nests_values_of_every_kind) {
    Builder built;
    built.set("text", std::string("a\"\0é", 5)).set("left out", {}).set("maybe", std::optional<int>(2));
    built.begin_array("list").add(true).add(nullptr).add(1.5).add({{"a", {{"b", 1}}}}).begin_object().end().end();
    built.set("json", Json(R"([[], {"k": "v"}])"));
    const tickwire::Value value = built.value();
    CHECK(value.json() ==
          R"({"text":"a\"\u0000é","maybe":2,"list":[true,null,1.5,{"a":{"b":1}},{}],"json":[[],{"k":"v"}]})");
    CHECK(value["list"].at(3)["a"]["b"].integer() == 1 && value["json"].at(1)["k"].json() == "\"v\"");
    CHECK(!value["list"].at(5).exists() && value["no"]["such"].at(0).text("fallback") == "fallback");
    std::string keys;
    for (const auto [key, member] : value.entries()) keys += std::string(key.text()) + std::to_string(member.size());
    CHECK(keys == "text0maybe0list5json2");
    CHECK(Builder().set("copy", value["json"]).value().json() == R"({"copy":[[],{"k":"v"}]})");
    CHECK(Builder(1e300).value().integer(7) == 7 && Builder(NAN).value().json().empty());
}

TEST(a_builder_names_its_first_mistake) {
    const auto refused = [](const Builder &built, const char *cause) {
        return !built.value().exists() && harness::contains(built.status().message(), cause);
    };
    CHECK(refused(Builder().set("id", UINT64_MAX).end().end(), "INT64_MAX"));
    CHECK(refused(Builder().set("save", Json("{oops")), "not JSON"));
    CHECK(refused(Builder().begin_object().add(1), "needs a key"));
    CHECK(refused(Builder().begin_array().set("a", 1), "open object"));
    CHECK(refused(Builder(1).add(2), "already has"));
    CHECK(refused(Builder().end(), "no array or object"));
    CHECK(refused(Builder(1).as(TICKWIRE_VARIANT_VECTOR2), "as()"));
    Builder own;
    CHECK(refused(own.set("a", 1).set("a key that makes the data move", own), "itself"));
    CHECK(own.clear().add(1).status());
}
