#include "cart.h"

#include <numeric>

constexpr int discount_threshold = 5000;

int Cart::subtotal() const { return std::accumulate(prices_.begin(), prices_.end(), 0); }

int Cart::amount_due() const {
  int total = subtotal();
  if (total >= discount_threshold) total -= total / 10;
  return total;
}
