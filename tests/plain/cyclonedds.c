// One participant, from the file that the environment names, until standard input ends.
#include <dds/dds.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  const bool made = dds_create_participant(0, NULL, NULL) > 0;
  while (made && getchar() != EOF) {
  }
  _Exit(made ? 0 : 1);
}
