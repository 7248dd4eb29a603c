#include "worker/entry.h"

int main() {
  return opgate_worker_main(nullptr);
}
