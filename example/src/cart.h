#pragma once

#include <vector>

// Prices are in cents.
class Cart {
 public:
  void add(int price) { prices_.push_back(price); }
  int subtotal() const;
  // Orders of 50.00 or more get a tenth off.
  int amount_due() const;

 private:
  std::vector<int> prices_;
};
