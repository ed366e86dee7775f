// Stands for each program of a bundle, under that program's name. It is linked statically, and starts
// libexec/NAME through the bundle's own loader, since a program can name its loader only by an absolute path.
// It sets no variable, so nothing that the program starts is affected.
#define _GNU_SOURCE
#include <errno.h>
#include <error.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { cannot_run = 127 };

int main(int count, char** given) {
  char* const folder = realpath("/proc/self/exe", NULL);
  if (folder == NULL) {
    error(cannot_run, errno, "cannot find its own folder through /proc");
    return cannot_run;
  }
  char* const slash = strrchr(folder, '/');
  const char* const name = slash + 1;
  *slash = '\0';

  // A test application gets only the variables of --testapp-env. The others get the user's, such as ROS 2's.
  const char* const chosen = strstr(name, "-testapp-") != NULL ? secure_getenv("LD_LIBRARY_PATH") : NULL;
  const int has_chosen = chosen != NULL && *chosen != '\0';
  char* loader = NULL;  // A link, which gives the process its name
  char* program = NULL;
  char* libraries = NULL;
  if (asprintf(&loader, "%s/../libexec/loader/%s", folder, name) >= 0 &&
      asprintf(&program, "%s/../libexec/%s", folder, name) >= 0 &&
      asprintf(&libraries, "%s%s$ORIGIN/../lib/%s:$ORIGIN/../lib", has_chosen ? chosen : "",
               has_chosen ? ":" : "", name) >= 0) {
    char* const own[] = {given[0],  "--inhibit-cache", "--inhibit-rpath", "",     "--library-path",
                         libraries, "--argv0",         given[0],          program};
    char** const all = (char**)calloc(count + (sizeof own / sizeof *own), sizeof *own);
    if (all != NULL) {
      memcpy(mempcpy((void*)all, (const void*)own, sizeof own), (const void*)(given + 1),
             count * sizeof *own);
      execv(loader, all);
    }
    free((void*)all);
  }
  error(cannot_run, errno, "cannot start %s outside its whole bundle; link to it, and do not copy it", name);
  free(folder);
  return cannot_run;
}
