#include "instrument/pass/front/clang_setup.h"

#include <clang/Basic/Version.h>
#if CLANG_VERSION_MAJOR >= 22
#include <clang/Driver/CreateInvocationFromArgs.h>
#else
#include <clang/Frontend/Utils.h>
#endif

namespace flakecov {

std::shared_ptr<clang::CompilerInvocation> invocation_for(const Words& words, const FileSystemPointer& files) {
  std::vector<const char*> arguments;
  arguments.reserve(words.size());
  for (const std::string& word : words) arguments.push_back(word.c_str());
  clang::IgnoringDiagConsumer deaf;
  clang::CreateInvocationOptions options;
  options.VFS = files;
  options.RecoverOnError = true;
#if CLANG_VERSION_MAJOR >= 22
  clang::DiagnosticOptions defaults;
  options.Diags = clang::CompilerInstance::createDiagnostics(*files, defaults, &deaf, false);
#else
  options.Diags = clang::CompilerInstance::createDiagnostics(new clang::DiagnosticOptions, &deaf, false);
#endif
  return clang::createInvocation(arguments, std::move(options));
}

std::unique_ptr<clang::CompilerInstance> instance_for(const std::shared_ptr<clang::CompilerInvocation>& invocation,
                                                      const FileSystemPointer& files,
                                                      clang::DiagnosticConsumer& complaints) {
#if CLANG_VERSION_MAJOR >= 22
  auto instance = std::make_unique<clang::CompilerInstance>(invocation);
  instance->setVirtualFileSystem(files);
  instance->createDiagnostics(&complaints, false);
  instance->createFileManager();
#else
  auto instance = std::make_unique<clang::CompilerInstance>();
  instance->setInvocation(invocation);
  instance->createDiagnostics(&complaints, false);
  instance->createFileManager(files);
#endif
  return instance;
}

}  // namespace flakecov
