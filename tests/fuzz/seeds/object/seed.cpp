int report(const char* text);

inline int counted() {
  static int count = report("first");
  return ++count;
}

int guarded(int choice) try { return choice > 0 ? counted() : report("none"); } catch (int thrown) {
  return thrown;
}

const int at_start = guarded(1);
