#include <gtest/gtest.h>

#include <chrono>

#include "cart.h"
#include "journal.h"

TEST(Cart, AddsUpPrices) {
  Cart cart;
  cart.add(1200);
  cart.add(300);
  EXPECT_EQ(cart.subtotal(), 1500);
}

TEST(Cart, DiscountStartsAtFifty) {
  Cart cart;
  cart.add(5000);
  EXPECT_EQ(cart.amount_due(), 4500);
}

// Flaky: it sleeps where it should wait for the writer.
TEST(Journal, WritesEntries) {
  Journal journal;
  journal.add_entry();
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  EXPECT_EQ(journal.written(), 1);
}
